package recovery_test

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	. "github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestACatchUpPublishesNothingUntilAllIsReadBack(t *testing.T) {
	f := New(t)
	f.Register("A")
	failed := f.Produce(0, "shop", strings.NewReplacer("succeeded", "failed", "evt_", "failure_").Replace(Paid("A")))
	paid := f.Produce(0, "shop", Paid("A"))
	// The group has committed both records, as if the database had been restored to before them.
	client, err := f.KafkaClient()
	Must(t, err)
	defer client.Close()
	committed := kadm.Offsets{}
	committed.Add(kadm.Offset{Topic: paid.Topic, At: paid.Offset + 1, LeaderEpoch: -1, Metadata: `{"published_to": 0}`})
	Eventually(t, "the group's offsets are committed", func() bool {
		return kadm.NewClient(client).CommitAllOffsets(t.Context(), f.Cluster.ProcessorGroup, committed) == nil
	})

	watcher := f.Watcher()
	Must(t, f.Engine.CheckRecovered(t.Context()))
	Must(t, watcher.ReadGroupOffsets(t.Context()))
	ErrorIs(t, "cancelling once the group's offsets are known", f.Engine.Cancel(t.Context(), "A"), engine.ErrRecovering)

	Must(t, watcher.Check(t.Context()))
	f.Apply(failed)
	_, err = f.Engine.FinishCatchUp(t.Context(), 10, nil)
	ErrorIs(t, "deriving halfway", err, engine.ErrRecovering)
	f.Apply(paid)
	ErrorIs(t, "cancelling before the order is derived", f.Engine.Cancel(t.Context(), "A"), engine.ErrRecovering)
	Equal(t, "changes so far", f.Count("history"), 0)

	// One that cannot be derived must not keep the recovery open.
	harness.Exec(t, f.Database, `INSERT INTO orders SELECT 'damaged', created_at, amount, 0, 0, 1, 0, status, currency, '[]' FROM orders;
		INSERT INTO unsettled VALUES ('damaged')`)
	f.Go(func(ctx context.Context) { watcher.Run(ctx, f.Engine) })
	f.Await("history WHERE (from_status, to_status) = ('pending', 'paid')", 1)
	f.Await("unsettled", 0)
	Must(t, f.Engine.CheckRecovered(t.Context()))
}

func TestAfterARestartLocalEventsWaitForTheBacklogOfThatMoment(t *testing.T) {
	f := New(t)
	f.Register("A")
	backlog := f.Produce(0, "shop", Paid("A"))
	harness.Exec(t, f.Database, `VACUUM FULL offsets`) // a new file for the table begins an epoch, as a restore does
	gate := recovery.RestartGate{Watcher: f.Watcher()}
	Must(t, gate.Check(t.Context()))
	ErrorIs(t, "with a backlog", f.Engine.CheckRecovered(t.Context()), engine.ErrRecovering)

	f.Apply(backlog)
	Equal(t, "orders that webhooks paid meanwhile", f.Count("orders WHERE status = 'paid'"), 1)
	f.Produce(0, "shop", Paid("later"))
	Must(t, gate.Check(t.Context()))
	Must(t, f.Engine.CheckRecovered(t.Context()))
}
