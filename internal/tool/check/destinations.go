package check

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
)

// destinations opens a connection to each, and sends no request. Ingest uses neither them nor their secrets.
func (c *checker) destinations(ctx context.Context) []Finding {
	if !c.Processor {
		return nil
	}
	names := c.config.Destinations.Names()
	findings := make([][]Finding, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		running.Go(func() { findings[i] = c.destination(ctx, name) })
	}
	running.Wait()
	return slices.Concat(findings...)
}

func (c *checker) destination(ctx context.Context, name string) []Finding {
	r, settings := newReport("destination", name), c.config.Destinations[name]
	sender, err := delivery.NewSender(name, settings, c.Env)
	if r.failed(err, "Give the processors and the receiver the same secret. Make one with: echo whsec_$(openssl rand -base64 32)") {
		return r.findings
	}
	checkExpiry(r, "secret", "a current secret", "every delivery fails", settings.Secrets)
	if c.Offline {
		return r.skip("offline")
	}
	err = sender.Connect(ctx)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, config.ErrLinkLocal), errors.Is(err, config.ErrNotAHost), errors.Is(err, config.ErrPlainHTTP):
		r.problem(oneLine(err), "Correct its url. docs/guides/delivery.md has the rule for addresses.")
	case untrusted:
		r.problem(oneLine(err), "Give the receiver a certificate for that name, or add its authority to those in SSL_CERT_FILE.")
	case err != nil:
		r.problem(oneLine(err), "See that the receiver runs, and that this host reaches "+sender.Origin()+". Its events wait until then.")
	}
	return r.orOK(sender.Origin() + " takes connections; no request was sent")
}

// deliveryGroups looks for the right without which a new destination does not start.
func (c *checker) deliveryGroups(ctx context.Context, cluster *kafka.Cluster) (findings []Finding) {
	for _, name := range c.config.Destinations.Names() {
		r := newReport("kafka", cluster.DeliveryGroup(name))
		if _, _, err := cluster.Watermark(ctx, name); errors.Is(err, kerr.GroupAuthorizationFailed) {
			r.problem("this Kafka user has no rights on this group, which remembers how far "+name+" has got",
				"Grant the processors' Kafka user Read on the groups with the prefix "+cluster.DeliveryGroup("")+".")
		} else if err != nil {
			r.warn(oneLine(err), "See that the cluster is healthy, and check again.")
		}
		findings = append(findings, r.findings...)
	}
	return findings
}

// storedDestinations reports what waits for an operator.
func (c *checker) storedDestinations(ctx context.Context, db *store.Store) []Finding {
	r := newReport("database", "destinations")
	stored, err := db.Destinations(ctx, c.config.Destinations.Names())
	r.failed(err, "Grant this user the rights on Tillwire's tables.")
	for _, d := range stored {
		if d.Gap != "" {
			r.problem(d.Name+" may have missed events: "+d.Gap,
				"Follow docs/operations/runbook.md, which ends in `tillwire deliveries acknowledge "+d.Name+"`.")
		}
		if d.Paused {
			r.warn(d.Name+" is paused", "Run `tillwire deliveries resume "+d.Name+"` when its receiver is ready.")
		}
	}
	return r.findings
}
