// Package e2e tests the services as their users meet them: over HTTP and Kafka, on a real PostgreSQL.
package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/service"
	. "github.com/tillwire/tillwire/internal/testenv"
	"github.com/tillwire/tillwire/pkg/admin"
)

func TestMain(m *testing.M) { Main(m) }

const (
	sealKey       = "the-seal-key-of-the-tests-0123456789"
	webhookSecret = "whsec_dGlsbHdpcmUtZTJlLXNlY3JldC0wMDAwMDAx"
	partitions    = 4

	defaultEndpoints = `
endpoints:
  stripe: {provider: stripe, secrets: [{env: SECRET}]}
  hmac: {provider: hmac, secrets: [{env: SECRET}]}
  standard: {provider: standard, secrets: [{env: SECRET}]}
`
)

// A system is one installation, with a database and topics of its own.
type system struct {
	t *testing.T
	// Config and env are read when a service starts, so a test may change them in between.
	config string
	env    config.Env

	database string // reaches the database directly, whatever env says
	prefix   string
	broker   *kfake.Cluster // nil unless the test asked for the embedded broker
	logs     Output

	ingest, processor *process // the latest of each
	api               *admin.Client
}

// newSystem prepares the servers and starts no service.
func newSystem(t *testing.T) *system {
	t.Helper()
	return newSystemOn(t, Kafka(t))
}

// newSystemOnEmbeddedBroker is for the tests that make the broker misbehave.
func newSystemOnEmbeddedBroker(t *testing.T) *system {
	t.Helper()
	broker := EmbeddedBroker(t)
	s := newSystemOn(t, broker.ListenAddrs()[0])
	s.broker = broker
	return s
}

func newSystemOn(t *testing.T, brokers string) *system {
	t.Helper()
	t.Parallel()
	s := &system{t: t, config: defaultEndpoints, database: Database(t)}
	s.prefix = strings.ToLower(rand.Text()[:8]) + "."
	s.env = config.Env{
		config.KafkaBrokers: brokers,
		config.DatabaseURL:  s.database,
		config.SealKeys:     sealKey,
		config.AdminToken:   "the-admin-token-of-the-tests",
		config.IngestAddr:   "127.0.0.1:0",
		config.AdminAddr:    "127.0.0.1:0",
		config.MetricsAddr:  "127.0.0.1:0",
		"SECRET":            webhookSecret,
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the services logged:\n" + s.logs.String())
		}
	})
	return s
}

// start starts both services.
func (s *system) start() *system {
	s.t.Helper()
	s.startProcessor()
	s.startIngest()
	return s
}

func (s *system) configFile() []byte {
	return fmt.Appendf(nil, "kafka: {topic_prefix: %q, partitions: %d}\n%s", s.prefix, partitions, s.config)
}

func (s *system) parsedConfig() *config.Config {
	s.t.Helper()
	cfg, err := config.Parse("test.yaml", s.configFile())
	Must(s.t, err)
	return cfg
}

func (s *system) startIngest() *process {
	s.t.Helper()
	s.ingest = s.launch(service.Options{Ingest: true}).whenReady()
	return s.ingest
}

func (s *system) startProcessor() *process {
	s.t.Helper()
	s.processor = s.launch(service.Options{Processor: true}).whenReady()
	s.api = &admin.Client{BaseURL: s.processor.url(config.AdminAddr), Token: s.env[config.AdminToken]}
	return s.processor
}

// A process is a running service.
type process struct {
	*service.Service
	t       *testing.T
	cancel  context.CancelFunc
	stopped chan struct{}
	err     error
}

// launch starts a service and does not wait for it.
func (s *system) launch(options service.Options) *process {
	s.t.Helper()
	options.Config, options.Env = s.parsedConfig(), maps.Clone(s.env)
	options.Log = slog.New(slog.NewJSONHandler(&s.logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{t: s.t, cancel: cancel, stopped: make(chan struct{})}
	var err error
	p.Service, err = service.New(ctx, options)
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

func (p *process) whenReady() *process {
	p.t.Helper()
	select {
	case <-p.Ready():
	case <-p.stopped:
		p.t.Fatalf("the service did not start: %v", p.err)
	}
	return p
}

// stop does what SIGTERM does.
func (p *process) stop() {
	p.t.Helper()
	p.cancel()
	<-p.stopped
	Must(p.t, p.err)
}

func (p *process) url(variable string) string { return p.Addrs.URL(variable, "") }

// get asks the health port.
func (p *process) get(path string) answer {
	p.t.Helper()
	return call(p.t, http.MethodGet, p.url(config.MetricsAddr)+path, nil, nil)
}

// metric returns the sum of the series whose name and labels begin so. There must be one.
func (p *process) metric(series string) (sum float64) {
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
func (p *process) awaitMetric(series string, want float64) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprint(series, " is ", want), func() bool { return p.metric(series) == want })
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call makes a request. It may be called from any goroutine: with no answer, the status is 0.
func call(t *testing.T, method, url string, header http.Header, body []byte) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		t.Error(err)
		return answer{}
	}
	maps.Copy(request.Header, header)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{body: err.Error()}
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

func (s *system) awaitLog(text string) {
	s.t.Helper()
	Eventually(s.t, "the log says "+text, func() bool { return strings.Contains(s.logs.String(), text) })
}
