package consumer_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/internal/processor/processortest"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// hold takes locks in a transaction that stays open until the returned function is called.
func hold(t *testing.T, f *Fixture, statement string) (release func()) {
	conn := harness.Connect(t, f.Database)
	_, err := conn.Exec(t.Context(), "BEGIN; "+statement)
	Must(t, err)
	return func() { Must(t, conn.Close(t.Context())) }
}

var shortTimeouts = store.Timeouts{Lock: 50 * time.Millisecond, Statement: 500 * time.Millisecond}

func TestARecordThatWaitsForARowLockIsDeferredAndAppliedAfterIt(t *testing.T) {
	f := New(t)
	f.Register("A", "B", "C")
	release := hold(t, f, `SELECT FROM orders WHERE id = 'B' FOR UPDATE`)
	f.ProduceAll(0, "shop", Paid("A"), Paid("B"), Paid("B"), Paid("C"))
	stop := startWith(f, shortTimeouts)
	f.Await(paidOrders, 2)
	f.Await("deferred WHERE reason = 'row_locked'", 2)
	f.Await("deferred", 2)
	stop()
	rejections, err := f.Store.Rejections(t.Context(), store.Page{Limit: 10})
	Must(t, err)
	Equal(t, "the kind", rejections[0].Kind(), "deferred")
	Contains(t, "the detail", rejections[0].Detail, `order "B"`)

	startWith(f, shortTimeouts)
	release()
	f.Await("deferred", 0)
	Equal(t, "B is paid once", f.Count("orders WHERE (id, status, captured) = ('B', 'paid', 100)"), 1)
	Equal(t, "its event keeps its place", f.Count(`events WHERE event_id = 'evt_B' AND partition = 0 AND "offset" IN (1, 2)`), 1)
	Equal(t, "quarantined", f.Count("rejections"), 0)
}

func TestALockThatAllRecordsNeedDefersNone(t *testing.T) {
	for _, statement := range []string{`LOCK TABLE payments`, `SELECT FROM offsets FOR UPDATE`} {
		t.Run(statement, func(t *testing.T) {
			f := New(t)
			f.Register("A", "B")
			startWith(f, shortTimeouts)
			f.Await("offsets", 2)
			release := hold(t, f, statement)
			f.ProduceAll(0, "shop", Paid("A"), Paid("B"))
			f.Await("pg_locks JOIN pg_stat_activity USING (pid) WHERE datname = current_database() AND waitstart < now() - interval '1s'", 1)
			Equal(t, "deferred", f.Count("deferred"), 0)
			release()
			f.Await(paidOrders, 2)
		})
	}
}

func TestASlowRecordIsAppliedApartFromTheOthers(t *testing.T) {
	f := New(t)
	f.Register("A", "B", "C")
	release := hold(t, f, `SELECT pg_advisory_xact_lock(1)`)
	harness.Exec(t, f.Database, `
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			WHILE NOT pg_try_advisory_xact_lock(1) LOOP PERFORM pg_sleep(0.02); END LOOP;
			RETURN NEW;
		END $$;
		CREATE TRIGGER slow BEFORE INSERT ON events FOR EACH ROW WHEN (NEW.event_id = 'evt_B') EXECUTE FUNCTION slow()`)
	f.ProduceAll(0, "shop", Paid("A"), Paid("B"), Paid("C"))
	startWith(f, shortTimeouts)
	f.Await("offsets WHERE next_offset = 3", 1)
	Equal(t, "B is deferred", f.Count(`deferred WHERE (reason, "offset") = ('failing', 1)`), 1)
	release()
	f.Await(paidOrders, 3)
	f.Await("deferred", 0)
}

func TestARecordThatKeepsFailingIsQuarantinedOnlyWhileOthersAreApplied(t *testing.T) {
	for _, code := range []string{"57014", "XX001"} { // a timeout, and a damaged page
		t.Run(code, func(t *testing.T) {
			f := New(t)
			f.Register("A", "B")
			harness.FailWrites(t, f.Database, "events", "NEW.event_id = 'evt_B'", code)
			f.Produce(0, "shop", Paid("B"))
			start(f)
			f.Await("deferred WHERE failures >= 3", 1)
			Equal(t, "quarantined with no sign that the database works", f.Count("rejections"), 0)

			f.Produce(0, "shop", Paid("A"))
			f.Await(`rejections WHERE (reason, "offset") = ('unreadable', 0) AND detail LIKE '%order "B"%'`, 1)
			f.Await("deferred", 0)
		})
	}
}

func TestADatabaseInWhichEverythingTimesOutQuarantinesNothing(t *testing.T) {
	f := New(t)
	var bodies []string
	for i := range 30 {
		bodies = append(bodies, Paid(fmt.Sprint(i)))
	}
	f.ProduceAll(0, "shop", bodies...)
	repair := harness.FailWrites(t, f.Database, "events", "true", "57014")
	start(f)
	Eventually(t, "a record has failed three times", func() bool { return f.Count("deferred WHERE failures >= 3") > 0 })
	repair()
	f.Await("events", 30)
	Equal(t, "quarantined", f.Count("rejections"), 0)
}
