package replay_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/processor/replay"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

// run replays, and sums up the report.
func run(t *testing.T, f *Fixture, selection replay.Selection, options replay.Options) string {
	replayer := replay.Replayer{Cluster: f.Cluster, Store: f.Store, Engine: f.Engine, Decoder: f.Decoder, Progress: func(int64, int64) {}}
	report, err := replayer.Replay(t.Context(), selection, options)
	Must(t, err)
	summary := fmt.Sprintf("%d records, %d applied, %d replaced, %d cleared", report.Records, report.Entered, report.Replaced, report.Cleared)
	for _, change := range report.Orders {
		summary += fmt.Sprintf("; %s %s", change.Order, change.To.Status)
	}
	return summary
}

func TestAReplayChangesNothingAndNeverOvertakesTheConsumer(t *testing.T) {
	f := New(t)
	f.Register("A", "B")
	f.Apply(f.Produce(0, "shop", Paid("A")))
	f.Produce(0, "shop", Paid("B"))
	Equal(t, "the report", run(t, f, replay.Selection{}, replay.Options{Reprocess: true}), "1 records, 0 applied, 0 replaced, 0 cleared")
}

func TestAQuarantinedRecordIsAppliedOnceTheConfigCanReadIt(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Apply(f.Produce(0, "shop", strings.Replace(Paid("A"), "order_id", "ref", 1)))
	f.Configure("order_id_key: ref")

	const want = "1 records, 1 applied, 0 replaced, 1 cleared; A paid"
	Equal(t, "the dry run", run(t, f, replay.Selection{Quarantined: true}, replay.Options{DryRun: true}), want)
	Equal(t, "quarantined after the dry run", f.Count("rejections"), 1)
	Equal(t, "the real run", run(t, f, replay.Selection{Quarantined: true}, replay.Options{}), want)
	Equal(t, "quarantined", f.Count("rejections"), 0)
}

func TestOnlyAReprocessReplacesAnEventAndOnlyForTheSelectedOrder(t *testing.T) {
	f := New(t)
	f.Register("A", "B")
	for i, id := range []string{"A", "B"} {
		f.Apply(f.Produce(int32(i), "shop", strings.Replace(Paid(id), "order_id", fmt.Sprintf(`payment_id":"pay_%s","ref`, id), 1)))
	}
	f.Configure("order_id_key: ref")

	onlyA := replay.Selection{Orders: []string{"A"}}
	Equal(t, "a plain replay", run(t, f, onlyA, replay.Options{}), "1 records, 0 applied, 0 replaced, 0 cleared")
	Equal(t, "a reprocess", run(t, f, onlyA, replay.Options{Reprocess: true}), "1 records, 1 applied, 1 replaced, 0 cleared; A paid")
	Equal(t, "a second one", run(t, f, onlyA, replay.Options{Reprocess: true}), "1 records, 0 applied, 0 replaced, 0 cleared")
	Equal(t, "paid orders", f.Count("orders WHERE status = 'paid'"), 1)
}
