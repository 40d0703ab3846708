package outbox_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/processor/outbox"
	"github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

func start(f *processortest.Fixture) {
	f.Go((&outbox.Relay{Cluster: f.Cluster, Store: f.Store, Keys: f.Decoder.Keys, Log: f.Log}).Run)
}

func TestSeveralRelaysKeepEachOrdersEventsInOrder(t *testing.T) {
	f := processortest.New(t)
	orders := []string{"A", "B", "C"}
	f.Register(orders...)
	start(f)
	start(f)
	var want []int64
	for version := range int64(30) {
		_, err := f.Engine.Republish(t.Context(), orders)
		Must(t, err)
		want = append(want, version+2)
	}
	f.Await("outbox", 0)

	published, err := f.StatusEvents(t.Context())
	Must(t, err)
	for _, id := range orders {
		var versions []int64
		for _, e := range published[id] {
			versions = append(versions, e.Data.Version)
		}
		Equal(t, "the versions of "+id, versions, want)
	}
}

func TestALocalEventsCopyIsSealedAndReadsBack(t *testing.T) {
	f := processortest.New(t)
	f.Register("A")
	start(f)
	f.Await("outbox", 0)

	records, err := f.Records(t.Context(), harness.RawTopic)
	Must(t, err)
	Equal(t, "records", len(records), 1)
	e := f.Decoder.Decode(records[0]).Events[0]
	Equal(t, "the copy", fmt.Sprintf("%s %s %d", e.Kind, e.Order, *e.Terms.Amount), string(event.KindTerms)+" A 100")
}

func TestAMessageWhoseDeleteFailsIsPublishedAgainWithItsID(t *testing.T) {
	f := processortest.New(t)
	f.Register("A")
	f.Apply(f.Produce(0, "shop", processortest.Paid("A")))
	harness.Exec(t, f.Database, `
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''refused''; END';
		CREATE CONSTRAINT TRIGGER at_commit AFTER DELETE ON outbox INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`)
	start(f)
	var events []orderstatus.Event
	Eventually(t, "the event is published twice", func() bool {
		published, err := f.StatusEvents(t.Context())
		Must(t, err)
		events = published["A"]
		return len(events) > 1
	})
	Equal(t, "rows in the outbox", f.Count("outbox WHERE NOT local"), 1)
	False(t, "a copy has another id", slices.ContainsFunc(events, func(e orderstatus.Event) bool { return e.ID != "A:paid" }))
}

func TestAMissingStatusTopicDoesNotHoldUpOrRepeatLocalCopies(t *testing.T) {
	f := processortest.New(t)
	f.Register("A")
	f.Apply(f.Produce(0, "shop", processortest.Paid("A")))
	f.Register("B", "C")
	f.Cluster.Status += ".missing"
	start(f)
	f.Await("outbox WHERE local", 0)

	records, err := f.Records(t.Context(), harness.RawTopic)
	Must(t, err)
	Equal(t, "records on the raw topic", len(records), 4)
	Equal(t, "status events that wait", f.Count("outbox"), 1)
}
