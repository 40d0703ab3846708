package check

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// apis tries each provider's key with one call that only reads. Ingest has no use for the keys.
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
	s := newReport("api", e.Name)
	var status int // of the last answer
	api, err := e.Connect(c.Env, func(got int) {
		if got != 0 {
			status = got
		}
	})
	keyFix := fmt.Sprintf("Set %s to a current key of the provider's, for %s mode.", e.API.KeyEnv, c.config.Mode)
	if s.failed(err, keyFix) {
		return s.findings
	}
	if c.Offline {
		return s.skip("offline")
	}
	switch err := api.Ping(ctx); {
	case err == nil:
	case status == http.StatusUnauthorized:
		s.problem(oneLine(err), keyFix)
	case status == http.StatusForbidden:
		s.problem(oneLine(err), "Give the key the rights to read that the provider's page in docs/guides/providers lists.")
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		s.warn(fmt.Sprintf("the key is untried, since the API answered %d", status), "Check again later.")
	default:
		s.problem(oneLine(err), "See that api.base_url is right, and that this host reaches it.")
	}
	return s.orOK(e.API.BaseURL + " takes the key in " + e.API.KeyEnv)
}
