package check

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// apis tests each provider's key with one read-only call. Ingest does not use the keys.
func (c *checker) apis(ctx context.Context) []Finding {
	names := c.endpoints.Names()
	findings := make([][]Finding, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		if e := c.endpoints[name]; c.Processor && e.API != nil {
			running.Go(func() { findings[i] = c.api(ctx, e) })
		}
	}
	running.Wait()
	return slices.Concat(findings...)
}

func (c *checker) api(ctx context.Context, e *endpoint.Endpoint) []Finding {
	r := newReport("api", e.Name)
	var status int // of the last response
	api, err := e.Connect(c.Env, func(got int) {
		if got != 0 {
			status = got
		}
	})
	keyFix := fmt.Sprintf("Set %s to a current key of the provider's, for %s mode.", e.API.KeyEnv, c.config.Mode)
	if r.failed(err, keyFix) {
		return r.findings
	}
	if c.Offline {
		return r.skip("offline")
	}
	switch err := api.Ping(ctx); {
	case err == nil && api.Probe != nil:
		r.addGaps(api.Probe(ctx))
	case err == nil:
	case status == http.StatusUnauthorized:
		r.problem(oneLine(err), keyFix)
	case status == http.StatusForbidden:
		r.problem(oneLine(err), "Give the key the read permissions that the provider's page in docs/guides/providers lists.")
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		r.warn(fmt.Sprintf("the key was not tested, since the API answered %d", status), "Check again later.")
	default:
		r.problem(oneLine(err), "See that api.base_url is right, and that this host reaches it.")
	}
	return r.orOK(e.API.BaseURL + " takes the key in " + e.API.KeyEnv)
}
