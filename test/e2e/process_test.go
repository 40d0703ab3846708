package e2e

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/ingest"
	"github.com/tillwire/tillwire/internal/processor"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/inprocess"
)

var ingestRole, processorRole = ingest.Role, processor.Role(nil)

// A service is ingest or a processor, running.
type service struct {
	*inprocess.Service
	t *testing.T
}

// launch starts a service and does not wait for it.
func (s *system) launch(role app.Role) *service {
	s.t.Helper()
	return &service{inprocess.Launch(s.t, s.Installation, role, &s.logs), s.t}
}

func (p *service) whenReady() *service {
	p.t.Helper()
	select {
	case <-p.Ready():
	case <-p.Stopped:
		p.t.Fatalf("the service did not start: %v", p.Err)
	}
	return p
}

// stop does what SIGTERM does.
func (p *service) stop() {
	p.t.Helper()
	Must(p.t, p.Stop())
}

func (p *service) url(variable string) string { return p.Addrs.URL(variable, "") }

// get asks the health port.
func (p *service) get(path string) answer {
	p.t.Helper()
	return call(p.t, http.MethodGet, p.url(config.MetricsAddr)+path, nil, nil)
}

// metric returns the sum of the series whose name and labels begin so. There must be one.
func (p *service) metric(series string) (sum float64) {
	p.t.Helper()
	found := false
	for line := range strings.Lines(p.get("/metrics").body) {
		if strings.HasPrefix(line, series) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			Must(p.t, err)
			sum, found = sum+value, true
		}
	}
	if !found {
		p.t.Fatalf("no series begins with %s", series)
	}
	return sum
}

// awaitMetric waits for a value. Counters rise a moment after the commit that a drain waits for.
func (p *service) awaitMetric(series string, want float64) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprint(series, " is ", want), func() bool { return p.metric(series) == want })
}
