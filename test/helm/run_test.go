//go:build integration

package helm

import (
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheRenderedPodsMigratePayAnOrderAndDrain(t *testing.T) {
	outside := httptest.NewServer(http.NotFoundHandler()) // in place of Stripe's API and the destination
	t.Cleanup(outside.Close)
	r := render(t, fullValues,
		"--set=kafka.brokers={"+harness.Kafka(t)+"}",
		"--set=config.kafka.topic_prefix="+rand.Text()+".",
		"--set=config.endpoints.stripe.api.base_url="+outside.URL,
		"--set=config.destinations.shop.url="+outside.URL)
	authority := harness.NewAuthority()
	certificate, key := authority.Issue("processor")
	namespace := secrets{
		"postgres":  {"uri": harness.Database(t)},
		"admin-tls": {"tls.crt": certificate, "tls.key": key},
		"tillwire": {
			config.SealKeys: harness.NewSealKey(), config.AdminToken: rand.Text(), "SHOP_TOKEN": rand.Text(),
			"STRIPE_WEBHOOK_SECRET": provider.NewSecret(), "STRIPE_WEBHOOK_SECRET_OLD": provider.NewSecret(),
			"STRIPE_API_KEY": "sk_test_" + rand.Text(), "SHOP_SECRET": provider.NewSecret(), "PAYME_KEY": rand.Text(),
			"ADYEN_HMAC_KEY": fmt.Sprintf("%x", harness.NewSealKey()[:32]), "ADYEN_PASSWORD": rand.Text(),
		},
	}

	logs := r.start(t, migration, namespace).succeedsBy(time.Now().Add(2 * time.Minute))
	Equal(t, "orders after the migration", harness.Count(t, namespace["postgres"]["uri"], "orders"), 0)

	processorPod, ingestPod := r.start(t, processor, namespace), r.start(t, ingest, namespace)
	for name, p := range map[string]*pod{"tillwire-processor": processorPod, "tillwire-ingest": ingestPod} {
		p.awaitProbe("livenessProbe", http.StatusOK)
		p.awaitProbe("readinessProbe", http.StatusOK)
		scrape := r.get(t, "ServiceMonitor/"+name, "spec.endpoints.0")
		port := r.get(t, "Service/"+name+"-metrics", "spec.ports.#(name=="+scrape.Get("port").Raw+").targetPort")
		p.await(port.Str, scrape.Get("path").Str, http.StatusOK)
	}

	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority.Roots()}}
	t.Cleanup(transport.CloseIdleConnections)
	api := &admin.Client{
		BaseURL:    "https://" + processorPod.addrs[r.get(t, "Service/tillwire-processor", "spec.ports.0.targetPort").Str],
		Token:      namespace["tillwire"][config.AdminToken],
		HTTPClient: &http.Client{Transport: transport},
	}
	Eventually(t, "the order is registered", func() bool { // a new processor may refuse briefly
		_, err := api.RegisterOrder(t.Context(), "A", admin.Registration{Amount: 5000, Currency: "USD"})
		return err == nil
	})
	ingestPod.exec("tillwire", "send", "payment.succeeded", "A", "--endpoint", "stripe")
	Eventually(t, "the order is paid", func() bool {
		order, err := api.Order(t.Context(), "A")
		return err == nil && order.Status == "paid"
	})

	// During drain_delay ingest is not ready, but is alive and still serves its Service's port.
	ingestDeadline := ingestPod.terminate()
	ingestPod.awaitProbe("readinessProbe", http.StatusServiceUnavailable)
	ingestPod.awaitProbe("livenessProbe", http.StatusOK)
	ingestPod.await(r.get(t, "Service/tillwire-ingest", "spec.ports.0.targetPort").Str, "/webhooks/stripe", http.StatusMethodNotAllowed)
	logs += processorPod.succeedsBy(processorPod.terminate())
	logs += ingestPod.succeedsBy(ingestDeadline)

	for _, secret := range namespace {
		for name, value := range secret {
			False(t, "a log has "+name, strings.Contains(logs, value))
		}
	}
}
