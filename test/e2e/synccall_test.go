package e2e

// This file has what is common to the providers that ask questions: Payme and Click.

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	tiyin = 100_000

	uzbekEndpoints = defaultEndpoints + `  payme: {provider: payme, secrets: [{env: SECRET}]}
  click: {provider: click, service_id: 41000, secrets: [{env: SECRET}]}
`
)

func newUzbekSystem(t *testing.T) *system {
	t.Helper()
	s := newSystem(t)
	s.Config = uzbekEndpoints
	return s
}

func (s *system) registerSoum(orders ...string) {
	s.t.Helper()
	for _, order := range orders {
		_, err := s.API.RegisterOrder(s.t.Context(), order, admin.Registration{Amount: tiyin, Currency: "UZS"})
		Must(s.t, err)
	}
}

func paidInSoum(order string) provider.Step {
	step := paid(order)
	step.Amount, step.Currency = tiyin, "UZS"
	return step
}

// ask makes a call that must get JSON with status 200, whatever it says.
func (s *system) ask(name string, header http.Header, body string) gjson.Result {
	s.t.Helper()
	got := s.post(name, provider.Message{Header: header, Body: []byte(body)})
	if got.status != http.StatusOK || !gjson.Valid(got.body) || got.header.Get("Content-Type") != "application/json" {
		s.t.Errorf("%s answered %d: %s", name, got.status, got.body)
	}
	return gjson.Parse(got.body)
}

// race makes calls at once, and counts their answers.
func race(calls int, call func(i int) string) map[string]int {
	var mu sync.Mutex
	var running sync.WaitGroup
	answers := map[string]int{}
	for i := range calls {
		running.Go(func() {
			answer := call(i)
			mu.Lock()
			defer mu.Unlock()
			answers[answer]++
		})
	}
	running.Wait()
	return answers
}

func TestOnlyTheProvidersThatAskNeedTheDatabase(t *testing.T) {
	s := newUzbekSystem(t)
	s.startProcessor()
	s.registerSoum("A", "B")
	proxy, err := s.ProxyDatabase(t.Context()) // for ingest alone
	Must(t, err)
	proxy.Stop()
	s.startIngest()

	params := creation("a", "A", tiyin, 0)
	for _, method := range []string{"CheckPerformTransaction", "CreateTransaction", "CheckTransaction"} {
		Equal(t, method, s.payme(method, params), "-32400")
	}
	Equal(t, "Prepare", s.click(clickAttempt{id: 1, order: "B"}), "-7")
	s.send("hmac", paid("C"))
	Equal(t, "readiness", s.ingest.get("/readyz").status, http.StatusOK)
	s.awaitRejections("database_unavailable", 4)
	Must(t, proxy.Start())
	s.twice("CreateTransaction", params, 1)

	delete(s.Env, config.DatabaseURL)
	_, err = app.New(t.Context(), app.Options{Config: s.parsedConfig(), Env: s.Env, Log: s.ingest.Log}, ingestRole)
	Equal(t, "the start without a database", fmt.Sprint(err), "the environment variable TILLWIRE_DATABASE_URL is empty or not set")
	s.Config = defaultEndpoints
	s.startIngest()
}

func TestSuccessIsAnsweredOnlyOnceTheTopicHasTheCopy(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	s.Config = uzbekEndpoints
	s.start().registerSoum("A", "B")
	s.twice("CreateTransaction", creation("a", "A", tiyin, 0), 1)
	attempt := s.prepare(1, "B")
	s.drain()
	s.processor.stop() // and the outbox with it

	mend := s.failRequests(kmsg.Produce, kerr.TopicAuthorizationFailed)
	for range 2 { // the first commits, and the repeat finds it committed
		Equal(t, "PerformTransaction", s.payme("PerformTransaction", named("a")), "-32400")
		Equal(t, "Complete", s.click(attempt), "-7")
	}
	mend()
	s.twice("PerformTransaction", named("a"), 2)
	Equal(t, "Complete", s.click(attempt), "-4")
	types := ""
	for _, record := range s.records(RawTopic) {
		types += gjson.GetBytes(record.Value, "type").Str + " "
	}
	True(t, "the topic has "+types, strings.Contains(types, "transaction.performed") && strings.Contains(types, "attempt.completed"))
}
