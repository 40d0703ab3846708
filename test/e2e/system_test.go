// Package e2e tests the services as their users meet them: over HTTP and Kafka, on a real PostgreSQL.
package e2e

import (
	"crypto/rand"
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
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

// A system is an installation whose services run inside the test's process.
type system struct {
	*Installation
	t *testing.T

	broker *kfake.Cluster // nil unless the test asked for the embedded broker
	logs   Output

	ingest, processor *service // the latest of each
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
	s := &system{t: t, Installation: NewInstallation(strings.ToLower(rand.Text()[:8])+".", t.TempDir(), brokers, Database(t))}
	s.Config, s.Partitions = defaultEndpoints, partitions
	maps.Copy(s.Env, config.Env{
		config.SealKeys: sealKey, "SECRET": webhookSecret, "HOME": s.Dir,
		config.IngestAddr: "127.0.0.1:0", config.AdminAddr: "127.0.0.1:0", config.MetricsAddr: "127.0.0.1:0",
	})
	t.Cleanup(s.Close)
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

func (s *system) parsedConfig() *config.Config {
	s.t.Helper()
	cfg, err := s.ParsedConfig()
	Must(s.t, err)
	return cfg
}

func (s *system) startIngest() *service {
	s.t.Helper()
	s.ingest = s.launch(ingestRole).whenReady()
	return s.ingest
}

func (s *system) startProcessor() *service {
	s.t.Helper()
	s.processor = s.launch(processorRole).whenReady()
	s.API = s.Admin(s.processor.url(config.AdminAddr))
	return s.processor
}

func (s *system) awaitLog(text string) {
	s.t.Helper()
	Eventually(s.t, "the log says "+text, func() bool { return strings.Contains(s.logs.String(), text) })
}
