package delivery_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

// addRows stores an event for each of some orders, as a long outage leaves them. The columns are SQL.
func (f *fixture) addRows(prefix string, orders int, attempts, nextAttemptAt, earliestAt string) {
	harness.Exec(f.t, f.Database, fmt.Sprintf(`
		INSERT INTO deliveries (destination, order_id, event_id, sequence, type, partition, "offset", published_at,
			last_status, last_answer, attempts, next_attempt_at, earliest_at, body)
		SELECT 'shop', id, id || ':1', 1, 'order.updated', 0, 0, now(), 0, '', %s, %s, %s, convert_to(json_build_object(
			'id', id || ':1', 'type', 'order.updated', 'data', json_build_object('order_id', id, 'sequence', 1))::text, 'UTF8')
		FROM generate_series(1, %d) n, concat('%s', n) id`, attempts, nextAttemptAt, earliestAt, orders, prefix))
}

func TestAStepReadsOnlyTheRowsThatItTakes(t *testing.T) {
	f := newFixture(t, "")
	Must(t, f.Store.AddDestination(t.Context(), "shop", store.StatusCursor{Positions: map[int32]store.StatusPosition{}}))
	claim := store.Claim{Destination: "shop", Holder: "the test", Term: time.Hour}
	found, err := f.Store.ClaimDestination(t.Context(), &claim)
	Must(t, err)
	harness.Exec(t, f.Database, `ALTER TABLE deliveries SET (autovacuum_enabled = false)`)
	f.addRows("a", 4000, "n % 2", "now() - n * interval '1s'", "NULL")
	// The server counts the index entries that a transaction has read, and this trigger looks as the step commits.
	harness.Exec(t, f.Database, `
		CREATE TABLE reads (entries bigint);
		CREATE FUNCTION note_reads() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO reads SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = 'deliveries'::regclass;
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER note_reads AFTER UPDATE ON destinations INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note_reads()`)
	for _, probing := range []bool{false, true, false, true} {
		work, err := f.Store.StepDelivery(t.Context(), &claim, store.DeliveryStep{Cursor: found.Cursor, Urgent: 5, Untried: 5, Retries: 5, Probing: probing})
		Must(t, err)
		Equal(t, "rows taken", len(work.Due), 10)
		if probing { // the first two steps had no statistics
			harness.Exec(t, f.Database, `ANALYZE deliveries`)
		}
	}
	Equal(t, "steps that read few entries", f.Count("reads WHERE entries BETWEEN 10 AND 500"), 4)
}

func TestRefusedOrdersAreAllTriedAgainWhileTheDestinationIsFailing(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	f.refuse("", http.StatusUnprocessableEntity)
	f.start()
	f.Publish(0, changes("a", 300, 1)...)
	f.Await("deliveries WHERE attempts >= 2", 300)
	f.awaitState(delivery.Failing)
}

func TestAnOperatorsRetryOfAnOrderNeedsNoProbe(t *testing.T) {
	f := newFixture(t, "concurrency: 4, timeout: 1m")
	f.shop.Answer(func(e orderstatus.Event) int {
		if e.Data.OrderID == "wanted1" {
			return http.StatusOK
		}
		return http.StatusServiceUnavailable
	})
	f.addRows("bad", 1000, "1", "now() - interval '1 day'", "NULL")
	f.addRows("wanted", 1, "1", "now()", "NULL") // due, but behind all the others
	f.start()
	f.awaitState(delivery.Down)
	f.act(store.DeliveryAction{Action: store.RetryDeliveries, OrderID: "wanted1"})
	Eventually(t, "the order arrives", func() bool { return f.got("wanted1") != "" })
}

func TestTheEndOfAnOutageEndsTheWaitsThatItCaused(t *testing.T) {
	for _, how := range []string{"under one holder", "under the next"} {
		t.Run(how, func(t *testing.T) {
			f := newFixture(t, "timeout: 1m")
			f.refuse("", http.StatusServiceUnavailable)
			f.addRows("a", 30, "20", "now()", "NULL") // each further wait is 5 minutes
			f.addRows("refused", 1, "20", "now() + interval '1 day'", "NULL")
			f.addRows("retry-after", 1, "20", "now() + interval '1 day'", "now() + interval '1 day'")
			stop := f.start()
			f.Await("deliveries WHERE attempts > 20", 30)
			f.awaitState(delivery.Down)
			if how == "under the next" {
				stop()
			}
			f.shop.Answer(receiver.Always(http.StatusOK))
			if how == "under the next" {
				f.start()
			}
			f.Await("deliveries WHERE order_id LIKE 'a%'", 0)
			Equal(t, "waits that were not the outage's to end", f.Count("deliveries WHERE next_attempt_at > now()"), 2)
		})
	}
}

func TestAProbeThatOutlastsItsOutageIsTriedAgainAtOnce(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	f.refuse("", http.StatusServiceUnavailable)
	f.addRows("a", 30, "20", "now()", "NULL")
	f.start()
	f.Await("deliveries WHERE attempts > 20", 30)
	var held atomic.Bool
	release := make(chan struct{})
	f.shop.Answer(func(orderstatus.Event) int {
		if held.Swap(true) {
			return http.StatusOK
		}
		select {
		case <-release:
		case <-t.Context().Done():
		}
		return http.StatusGatewayTimeout
	})
	f.Await("deliveries", 1)
	close(release)
	f.Await("deliveries", 0)
}
