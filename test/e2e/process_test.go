package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/ingest"
	"github.com/tillwire/tillwire/internal/processor"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var ingestRole, processorRole = ingest.Role, processor.Role(nil)

// A service is ingest or a processor, running.
type service struct {
	*app.Service
	t       *testing.T
	cancel  context.CancelFunc
	stopped chan struct{}
	err     error
}

// launch starts a service and does not wait for it.
func (s *system) launch(role app.Role) *service {
	s.t.Helper()
	options := app.Options{Config: s.parsedConfig(), Env: maps.Clone(s.Env)}
	options.Log = slog.New(slog.NewJSONHandler(&s.logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	ctx, cancel := context.WithCancel(context.Background())
	p := &service{t: s.t, cancel: cancel, stopped: make(chan struct{})}
	var err error
	p.Service, err = app.New(ctx, options, role)
	Must(s.t, err)
	go func() {
		defer close(p.stopped)
		p.err = p.Run(ctx)
	}()
	s.t.Cleanup(func() {
		cancel()
		<-p.stopped
	})
	return p
}

func (p *service) whenReady() *service {
	p.t.Helper()
	select {
	case <-p.Ready():
	case <-p.stopped:
		p.t.Fatalf("the service did not start: %v", p.err)
	}
	return p
}

// stop does what SIGTERM does.
func (p *service) stop() {
	p.t.Helper()
	p.cancel()
	<-p.stopped
	Must(p.t, p.err)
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
