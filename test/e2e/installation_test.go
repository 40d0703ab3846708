package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// sibling returns a system with the same servers and settings, and no services.
func (s *system) sibling() *system {
	in := NewInstallation(s.Prefix, s.t.TempDir(), s.Brokers[0], s.Database)
	in.Config, in.Partitions, in.Env = s.Config, s.Partitions, maps.Clone(s.Env)
	return &system{Installation: in, t: s.t}
}

func (s *system) useNewBroker() {
	s.Brokers = EmbeddedBroker(s.t).ListenAddrs()
	s.Env[config.KafkaBrokers] = s.Brokers[0]
}

func (s *system) useDatabase(url string) { s.Database, s.Env[config.DatabaseURL] = url, url }

// onCopy stops the services, and returns a sibling on a copy of the database.
func (s *system) onCopy() *system {
	s.t.Helper()
	s.drain()
	s.ingest.stop()
	s.processor.stop()
	address, err := url.Parse(s.Database)
	Must(s.t, err)
	original, name := address.Path[1:], "copy_"+strings.ToLower(rand.Text())
	address.Path = "postgres"
	Exec(s.t, address.String(), fmt.Sprintf("CREATE DATABASE %s TEMPLATE %s", name, original))
	address.Path = name
	restored := s.sibling()
	restored.useDatabase(address.String())
	return restored
}

// expectRefusal starts both services, and checks that they and the commands refuse to work, and say why.
func (s *system) expectRefusal(reason identity.Reason, cause string) {
	s.t.Helper()
	s.processor = s.launch(processorRole)
	s.API = s.Admin(s.processor.url(config.AdminAddr))
	s.startIngest()
	for _, p := range []*service{s.processor, s.ingest} {
		p.awaitMetric(fmt.Sprintf("tillwire_installation_mismatch{reason=%q}", reason), 1)
		Eventually(s.t, "/readyz names the cause", func() bool {
			ready := p.get("/readyz")
			return ready.status == http.StatusServiceUnavailable && strings.Contains(ready.body, cause)
		})
	}
	s.awaitLog(cause)
	Equal(s.t, "a registration", s.admin(http.MethodPut, "/v1/orders/X", `{"amount":1,"currency":"USD"}`).status, http.StatusServiceUnavailable)
	Equal(s.t, "a call", s.payme("CreateTransaction", creation("x", "P", tiyin, 0)), "-32400")
	Equal(s.t, "a webhook", s.post("hmac", s.message("hmac", paid("X"))).status, http.StatusServiceUnavailable)
	s.tillwire("replay").failsWith(cause)
	check := s.tillwire("check --json")
	True(s.t, "check fails and names the cause", check.err != nil && strings.Contains(check.stdout, cause))
}

const unpublished = `INSERT INTO outbox (created_at, local, key, body) VALUES (now(), false, 'waiting', '{}')`

func TestAnotherInstallationDoesNoWorkOnTheDatabase(t *testing.T) {
	for name, mix := range map[string]struct {
		change      func(second *system)
		firstIsDown bool
		cause       string
	}{
		"its own broker and key": {func(s *system) { s.useNewBroker(); s.Env[config.SealKeys] = otherSealKey }, true, "other seal keys"},
		"its own broker":         {(*system).useNewBroker, false, "processors are working on this database"},
		"its own prefix":         {func(s *system) { s.Prefix += "test." }, true, "the database belongs to the topic"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newUzbekSystem(t).start()
			s.register("A")
			s.registerSoum("P")
			s.drain()
			Eventually(t, "the reconciler runs", func() bool { return Count(t, s.Database, "leases") == 1 })
			if mix.firstIsDown {
				s.processor.stop()
				Exec(t, s.Database, unpublished)
			}
			second := s.sibling()
			mix.change(second)
			second.expectRefusal(identity.OtherInstallation, mix.cause)

			if mix.firstIsDown {
				Equal(t, "messages that wait", Count(t, s.Database, "outbox"), 1)
				Exec(t, s.Database, "DELETE FROM outbox")
				s.startProcessor()
			}
			s.send("hmac", paid("A"))
			Equal(t, "the first's events", len(s.published("A")), 1)
			Equal(t, "the second's records", len(second.records(StatusTopic))+len(second.records(RawTopic)), 0)
			NotContains(t, "the first's log", s.logs.String(), "have moved")
		})
	}
}

func TestAnotherInstallationsDatabaseStaysOutOfTheGroup(t *testing.T) {
	s := newUzbekSystem(t).start()
	Must(t, s.AwaitWorkers(t.Context()))
	other := s.sibling()
	other.useNewBroker()
	other.useDatabase(Database(t))
	other.start().registerSoum("P")
	other.drain()
	other.processor.stop()

	other.Brokers, other.Env[config.KafkaBrokers] = s.Brokers, s.Env[config.KafkaBrokers]
	other.expectRefusal(identity.OtherDatabase, "processors on another database")
	Equal(t, "records on the live topic", len(s.records(RawTopic)), 0)
}

func TestACopyIsRefusedWhileTheLiveProcessorsRunAndThenCatchesUp(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("P")
	restored := s.onCopy()
	s.start().register("A")
	s.drain()
	Must(t, s.AwaitWorkers(t.Context()))

	restored.expectRefusal(identity.OtherDatabase, "processors on another database")
	s.register("B")
	s.send("hmac", paid("A"), paid("B"))
	Equal(t, "the live events", len(s.published("A"))+len(s.published("B")), 2)
	NotContains(t, "the live log", s.logs.String(), "catching up")
	Equal(t, "the copy's orders", Count(t, restored.Database, "orders"), 1)

	s.awaitGroupAtEnd()
	s.processor.stop()
	restored.processor.whenReady()
	restored.awaitCatchUp()
	Equal(t, "shipped", strings.Join(restored.consume(0).shipped, " "), "A B")
	Eventually(t, "ingest is ready", func() bool { return restored.ingest.get("/readyz").status == http.StatusOK })
	restored.twice("CreateTransaction", creation("x", "P", tiyin, 0), 1)
}

func TestRunbookARestoreDrill(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.register("before")
	restored := s.onCopy()
	s.start().busyDay()
	s.drain()
	Must(t, s.AwaitWorkers(t.Context()))
	s.awaitGroupAtEnd()
	s.tillwire("drill").failsWith("this is the live database")
	kafkaState := func() string {
		committed, err := kadm.NewClient(s.kafka()).FetchOffsets(t.Context(), s.Prefix+"tillwire-processor")
		Must(t, err)
		return fmt.Sprint(committed.KOffsets(), len(s.records(RawTopic)), len(s.records(StatusTopic)))
	}
	orders := func(database string) (rows string) {
		Must(t, Connect(t, database).QueryRow(t.Context(),
			`SELECT string_agg(concat_ws(' ', id, status, amount, captured, refunded), ', ' ORDER BY id) FROM orders`).Scan(&rows))
		return rows
	}

	before := kafkaState()
	restored.tillwire("drill").says("The copy has caught up")
	Equal(t, "the copy's orders", orders(restored.Database), orders(s.Database))
	True(t, "its events stay in its outbox", Count(t, restored.Database, "outbox") > 0)
	Equal(t, "Kafka", kafkaState(), before)
	NotContains(t, "the live log", s.logs.String(), "catching up")

	// The copy reads a record that the live processors have not, and must not move their offsets past it.
	s.processor.stop()
	s.send("hmac", paid("late"))
	before = kafkaState()
	restored.tillwire("drill").says("Records read 1")
	Equal(t, "Kafka", kafkaState(), before)

	restored.useDatabase(Database(t))
	restored.Env[config.SealKeys] = otherSealKey
	restored.tillwire("drill").failsWith("did not catch up")
}

func TestRunbookMovingToOtherTopics(t *testing.T) {
	for name, needsRebind := range map[string]bool{"new brokers": false, "a new prefix and key": true} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t).start()
			s.register("A")
			s.drain()
			Must(t, s.AwaitWorkers(t.Context()))
			Eventually(t, "the reconciler runs", func() bool { return Count(t, s.Database, "leases") == 1 })
			s.tillwire("rebind").failsWith("stop them first")
			s.ingest.stop()
			s.processor.stop()
			Exec(t, s.Database, unpublished)

			if needsRebind {
				s.Prefix, s.Env[config.SealKeys] = s.Prefix+"new.", otherSealKey
				s.startIngest() // it creates the topic
				s.tillwire("rebind").says("now belongs to " + s.Prefix + RawTopic)
			} else {
				s.useNewBroker()
			}
			s.start().send("hmac", paid("A"))
			s.awaitStatus("all have stopped", func(status admin.Status) bool { return len(status.Stopped) == partitions })
			s.awaitStop("topic_recreated")
			Equal(t, "a registration", s.admin(http.MethodPut, "/v1/orders/B", `{"amount":1,"currency":"USD"}`).status, http.StatusServiceUnavailable)
			Equal(t, "messages that wait", Count(t, s.Database, "outbox"), 1)

			s.tillwire("resume --all").says("is resumed")
			s.register("B")
			Equal(t, "history", s.story("A"), "paid")
			Equal(t, "records published", len(s.records(StatusTopic)), 2)
		})
	}
}

func TestARenamedEndpointsSourceIsNamed(t *testing.T) {
	s := newSystem(t).start()
	s.send("hmac", paid("A"))
	s.drain()
	s.processor.stop()
	const warning = "the source hmac has stored events and no endpoint"

	s.Config = strings.Replace(defaultEndpoints, "hmac: {", "shop: {source: hmac, ", 1)
	NotContains(t, "check", s.tillwire("check --json").stdout, warning)
	s.Config = strings.Replace(defaultEndpoints, "hmac: {", "shop: {", 1)
	s.tillwire("check --json").says(warning, "set `source: hmac`")
	s.startProcessor()
	s.awaitLog(warning)
}
