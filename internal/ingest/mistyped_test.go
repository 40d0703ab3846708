package ingest

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAMistypedPathIsKeptWithoutAnySecret(t *testing.T) {
	const secret = "0f3a9c1e5b7d24680f3a9c1e5b7d2468"
	endpoints := endpoint.Set{"stripe": {}, "stripe-production-europe": {}}
	for path, want := range map[string]string{
		"/webhooks/strpie": "/webhooks/strpie", "/webhook/stripe": "/webhook/stripe", "/stripe": "/stripe", "/webhooks": "/webhooks",
		"/webhooks/stripe/": "/webhooks/stripe/", "//webhooks/Stripe": "//webhooks/Stripe", "/api/webhooks/adyen": "/api/webhooks/adyen",
		"/webhooks/stripe-prodution-europe": "/webhooks/stripe-prodution-europe",
		"/webhooks/mollie/" + secret:        "/webhooks/mollie/…", "/webhooks/" + secret: "/webhooks/…", "/stripe/a/b": "/stripe/…",
		"/webhooks/a\x00\n<b>": "/webhooks/…", "/webhooks/\xff": "/webhooks/…",
		"/": "", "/.env": "", "/wp-admin/setup.php": "", "*": "", "/webhooks/" + strings.Repeat("a", 400): "",
	} {
		Equal(t, path, mistypedPath(path, endpoints), want)
	}
	endpoints["mollie"] = &endpoint.Endpoint{Adapter: provider.Adapter{Webhook: &provider.Webhook{SecretInPath: true}}}
	for path, want := range map[string]string{
		"/webhooks/molie/short": "/webhooks/molie/…", "/webhooks/mollieshort": "/webhooks/…", "/webhooks/short": "/webhooks/…", "/mollie/short": "/mollie/…",
	} {
		Equal(t, path, mistypedPath(path, endpoints), want)
	}
}

func TestOnlyAFewPathsAreCountedApart(t *testing.T) {
	recorder := NewRecorder(nil, "", nil, slog.New(slog.DiscardHandler))
	for i := range 100 {
		recorder.Record("", "unknown_endpoint", fmt.Sprint("/webhooks/", i%50), "192.0.2.1", nil)
	}
	counts := map[string]int64{}
	for _, count := range recorder.grown() {
		counts[count.Path] = count.Count
	}
	Equal(t, "counters", len(counts), maxPaths+1)
	Equal(t, "the first path, and the rest", []int64{counts["/webhooks/0"], counts[""]}, []int64{2, 100 - 2*maxPaths})
}
