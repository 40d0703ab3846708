package consumer_test

import (
	"fmt"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/processor/consumer"
	. "github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { harness.Main(m) }

const paidOrders = "orders WHERE status = 'paid'"

func start(f *Fixture) (stop func()) {
	return startWith(f, store.Timeouts{Lock: time.Minute, Statement: time.Minute})
}

func startWith(f *Fixture, timeouts store.Timeouts) (stop func()) {
	registry := prometheus.NewRegistry()
	return f.Go(consumer.New(consumer.Options{
		Cluster: f.Cluster, Store: f.Store, Engine: f.Engine, Decoder: f.Decoder, BatchSize: 100, Workers: 1, BatchTimeouts: timeouts,
		Recovery: f.Watcher(),
		Metrics:  metrics.New(registry, f.Decoder.Endpoints), Registry: registry, Log: f.Log,
	}).Run)
}

func TestKafkaGetsAnOffsetOnlyAfterTheDatabaseHasIt(t *testing.T) {
	f := New(t)
	f.Register("A")
	f.Produce(0, "shop", Paid("A"))
	f.Produce(0, "shop", Paid("A"))
	committed := func() int64 {
		offsets, err := f.Cluster.Committed(t.Context())
		Must(t, err)
		return offsets[0].Offset
	}
	release := harness.HoldWrites(t, f.Database, "events")
	stop := start(f)
	f.Await("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", 1)
	Equal(t, "the group's offset while the batch is open", committed(), 0)

	release(1)
	f.Await("offsets WHERE next_offset = 2", 1)
	stop()
	Equal(t, "the group's offset", committed(), 2)
	Equal(t, "order.paid events", f.Count("history WHERE type = 'order.paid'"), 1)
}

func TestARecordThatCannotBeAppliedIsQuarantinedAlone(t *testing.T) {
	refuse := func(code string) func(*testing.T, *Fixture) {
		return func(t *testing.T, f *Fixture) {
			harness.FailWrites(t, f.Database, "events", "NEW.event_id = 'evt_B'", code)
		}
	}
	damage := func(change string) func(*testing.T, *Fixture) {
		return func(t *testing.T, f *Fixture) {
			harness.Exec(t, f.Database, "UPDATE orders SET "+change+" WHERE id = 'B'")
		}
	}
	for name, breakB := range map[string]func(*testing.T, *Fixture){
		"a refused value":        refuse("22000"),
		"a constraint":           refuse("23514"),
		"a trigger":              refuse("P0001"),
		"a row of another shape": damage(`memory = '{"terms": 5}'`),
		"a row with a stray key": damage(`memory = '{"stray": 5}'`),
		"a row nested too deep":  damage(`memory = ('{"terms": {"detail": ' || repeat('[', 9999) || repeat(']', 9999) || '}}')::json`),
		"a time that is none":    damage(`created_at = 'infinity'`),
	} {
		t.Run(name, func(t *testing.T) {
			f := New(t)
			f.Register("A", "B", "C")
			breakB(t, f)
			for _, id := range []string{"A", "B", "C"} {
				f.Produce(0, "shop", Paid(id))
			}
			start(f)
			f.Await(paidOrders, 2)
			Equal(t, "quarantined", f.Count(`rejections WHERE (reason, partition, "offset") = ('unreadable', 0, 1)`), 1)
			orders, err := f.Store.Orders(t.Context(), store.OrderFilter{}, store.Page{Limit: 10})
			Must(t, err)
			True(t, "the other orders are listed", len(orders) >= 2)
		})
	}
}

func TestARowOfANewerVersionStopsOnlyThePartitionThatNeedsIt(t *testing.T) {
	f := New(t)
	f.Register("before", "newer", "after", "elsewhere")
	harness.Exec(t, f.Database, `UPDATE orders SET format = 99 WHERE id = 'newer'`)
	for _, id := range []string{"before", "newer", "after"} {
		f.Produce(0, "shop", Paid(id))
	}
	f.Produce(0, "removed", Paid("A")) // it would stop the partition too, but later
	f.Produce(1, "shop", Paid("elsewhere"))
	stop := start(f)
	f.Await("offsets WHERE (partition, next_offset, stop_reason) = (0, 1, 'unknown_format')", 1)
	f.Await(paidOrders+" AND id IN ('before', 'elsewhere')", 2)
	stop()
	Equal(t, "paid orders", f.Count(paidOrders), 2)

	harness.Exec(t, f.Database, `UPDATE orders SET format = 1`) // as if this process were the newer one
	start(f)
	f.Await(paidOrders, 4)
}

func resume(t *testing.T, f *Fixture, offset int64) {
	_, err := ops.Service{Store: f.Store, Cluster: f.Cluster, Log: f.Log}.Resume(t.Context(), 0, offset)
	Must(t, err)
}

func TestEachCauseOfAStopTakesOneResume(t *testing.T) {
	f := New(t)
	for range 5 {
		f.Produce(0, "removed", Paid("A"))
		f.Produce(0, "another", Paid("A"))
	}
	start(f)
	f.Await("offsets WHERE (next_offset, stop_reason, stop_subject) = (0, 'unknown_endpoint', 'removed')", 1)
	resume(t, f, 0)
	f.Await("offsets WHERE (next_offset, stop_subject) = (1, 'another')", 1)
	resume(t, f, 1)
	f.Await("rejections", 10)

	f.Produce(0, "removed", Paid("A")) // the waivers cover only what was there
	f.Await("offsets WHERE (next_offset, stop_subject) = (10, 'removed')", 1)
}

func TestALogThatWasTruncatedAndRefilledStaysStoppedUntilItIsResumed(t *testing.T) {
	t.Parallel()
	serve := func(dir string, port int) *kfake.Cluster {
		broker, err := kfake.NewCluster(kfake.Ports(port), kfake.DataDir(dir))
		Must(t, err)
		t.Cleanup(broker.Close)
		return broker
	}
	disk, backup := t.TempDir(), t.TempDir()
	broker := serve(disk, 0)
	addr := broker.ListenAddrs()[0]
	port := int(netip.MustParseAddrPort(addr).Port())
	f := NewOn(t, addr)
	f.Register("lost", "A", "B", "C")
	stop := start(f)
	f.Produce(1, "shop", Paid("first"))
	f.Await("events WHERE partition = 1", 1)
	broker.Close()
	Must(t, os.CopyFS(backup, os.DirFS(disk)))
	broker = serve(disk, port)
	f.Produce(0, "shop", Paid("lost"))
	f.Await(paidOrders, 1)

	// The backup is refilled where the running consumer cannot see it, so no offset is ever out of range.
	broker.Close()
	broker = serve(backup, 0)
	f.Brokers = broker.ListenAddrs()
	for _, id := range []string{"A", "B", "C"} {
		f.Produce(0, "shop", Paid(id))
	}
	broker.Close()
	f.Brokers = serve(backup, port).ListenAddrs()
	const stopped = "offsets WHERE (partition, next_offset, stop_reason) = (0, 1, 'truncated')"
	f.Await(stopped, 1)

	stop()
	start(f)
	f.Produce(1, "shop", Paid("second"))
	f.Await("events WHERE partition = 1", 2)
	Equal(t, "stopped partitions after a restart", f.Count(stopped), 1)
	resume(t, f, 1)
	f.Await("events WHERE partition = 0", 4)
}

func TestATruncationStopEndsWhenTheLastAppliedRecordIsBack(t *testing.T) {
	f := New(t)
	f.Register("A", "B")
	f.Produce(0, "shop", Paid("A"))
	stop := start(f)
	f.Await(paidOrders, 1)
	stop()
	harness.Exec(t, f.Database, `UPDATE offsets SET stop_reason = 'truncated' WHERE partition = 0`)
	f.Produce(0, "shop", Paid("B"))
	start(f)
	f.Await(paidOrders, 2)
}

func TestOffsetsWithoutATopicIDTakeTheTopicsOwn(t *testing.T) {
	f := New(t)
	f.Register("A")
	zeros := kadm.TopicID{}.String()
	_, err := f.Store.ClaimPartitions(t.Context(), zeros, []int32{0, 1})
	Must(t, err)
	f.Produce(0, "shop", Paid("A"))
	start(f)
	f.Await(paidOrders, 1)
	Equal(t, "offsets without an id", f.Count("offsets WHERE topic_id = '"+zeros+"'"), 0)
}

func TestRecordsThatWereDeletedUnreadStopThePartition(t *testing.T) {
	f := New(t)
	f.Produce(0, "shop", Paid("A"))
	f.Produce(0, "shop", Paid("B"))
	client, err := f.KafkaClient()
	Must(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).DeleteRecords(t.Context(), kadm.Offsets{f.Cluster.Raw: {0: {Topic: f.Cluster.Raw, At: 1}}})
	Must(t, err)

	start(f)
	f.Await("offsets WHERE (next_offset, stop_reason, resume_offset) = (0, 'gap', 1)", 1)
	Equal(t, "events applied", f.Count("events"), 0)
}

func TestARuleThatRefusesEverythingDoesNotQuarantineEverything(t *testing.T) {
	f := New(t)
	var bodies []string
	for i := range 30 {
		bodies = append(bodies, Paid(fmt.Sprint(i)))
	}
	f.ProduceAll(0, "shop", bodies...)
	repair := harness.FailWrites(t, f.Database, "events", "true", "P0001")
	start(f)
	f.Await("rejections", 20)
	repair()
	f.Await("events", 10)
}

func TestABatchThatTimesOutGetsSmaller(t *testing.T) {
	f := New(t)
	f.ProduceAll(0, "shop", Paid("A"), Paid("B"), Paid("C"), Paid("D"))
	harness.Exec(t, f.Database, `
		CREATE FUNCTION time_out() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF (SELECT count(*) FROM batch) > 2 THEN RAISE query_canceled; END IF;
			RETURN NULL;
		END $$;
		CREATE TRIGGER time_out AFTER INSERT ON events REFERENCING NEW TABLE AS batch EXECUTE FUNCTION time_out()`)
	start(f)
	f.Await("events", 4)
}
