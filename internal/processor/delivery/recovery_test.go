package delivery_test

import (
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestThePositionWaitsForAnEventInFlight(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	arrived, release := f.hold("slow:1")
	f.start()
	f.Publish(0, change("before", 1), change("slow", 1), change("after", 1))
	<-arrived
	f.await("the position is at the slow event", func(s delivery.Status) bool { return s.Cursor.Positions[0].Next > 0 })
	Eventually(t, "the later order arrives", func() bool { return f.got("after") != "" })
	revision := f.Count("generate_series(1, (SELECT revision FROM destinations))")
	Eventually(t, "another step is saved", func() bool { return f.Count("generate_series(1, (SELECT revision FROM destinations))") > revision })
	status := f.await("it is measured", func(delivery.Status) bool { return true })
	Equal(t, "the backlog", status.Backlog, 2)
	False(t, "the age is zero", status.Oldest.IsZero())
	release(http.StatusOK)
	f.settle(0)
}

func TestAnExHolderWritesNothing(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	arrived, release := f.hold("A:1")
	stop := f.start()
	f.Publish(0, change("A", 1), change("A", 2))
	<-arrived
	harness.Exec(t, f.Database, `UPDATE destinations SET (holder, held_until) = ('another', 'infinity')`)
	release(http.StatusInternalServerError)
	stop()
	Equal(t, "rows", f.Count("deliveries"), 0)

	harness.Exec(t, f.Database, `UPDATE destinations SET held_until = now()`) // the other has died
	f.start()
	f.settle(0)
	Equal(t, "the events", f.got("A"), "A:1 A:2")
}

func TestLostCommitsUnderALiveProcessLoseAndReorderNothing(t *testing.T) {
	f := newFixture(t, "")
	f.start()
	f.settle(0)
	restore := f.backUp()
	f.refuse("A", http.StatusInternalServerError)
	f.Publish(0, change("A", 1))
	f.settle(1)

	restore() // A now has no row, and its first event is behind the position in memory
	f.Publish(0, change("A", 2))
	f.settle(2)
	Equal(t, "attempts at the second event", f.Count("deliveries WHERE event_id = 'A:2' AND attempts > 0"), 0)
	f.mend()
	f.settle(0)
	Equal(t, "the events", f.got("A"), "A:1 A:2")
}

func TestADatabaseThatHasForgottenADestinationDoesNotTakeItForNew(t *testing.T) {
	for _, how := range []string{"under a live process", "while it is stopped"} {
		t.Run(how, func(t *testing.T) {
			f := newFixture(t, "")
			f.Publish(0, change("before it was added", 1))
			f.refuse("waits", http.StatusInternalServerError)
			stop := f.start()
			f.Publish(0, change("done", 1), change("waits", 1), change("later", 1))
			f.settle(1)
			Eventually(t, "the watermark is at the waiting event", func() bool {
				mark, _, err := f.Cluster.Watermark(t.Context(), "shop")
				return err == nil && mark.Positions[0].Next == 2
			})

			if how == "while it is stopped" {
				stop()
				f.Publish(1, change("meanwhile", 1))
			}
			harness.Exec(t, f.Database, `LOCK destinations; DELETE FROM destinations; DELETE FROM deliveries`)
			if how == "while it is stopped" {
				f.start()
				Eventually(t, "the event of the outage arrives", func() bool { return f.got("meanwhile") != "" })
			}
			f.settle(1)
			f.mend()
			f.settle(0)
			Equal(t, "the waiting event", f.got("waits"), "waits:1")
			Equal(t, "an event from before", f.got("before it was added"), "")
			Equal(t, "deliveries below the watermark", len(f.shop.Taken()["done"]), 1)
		})
	}
}

func TestAGapIsStoredUntilItIsAcknowledgedAndTheRestIsDelivered(t *testing.T) {
	for cause, lose := range map[string]func(*fixture){
		"has deleted unread records":    func(f *fixture) { f.ExpireStatus(0, 2) },
		"was deleted and created again": (*fixture).RecreateStatusTopic,
		// No test broker loses the end of a log, so the position is made that of a longer one, and of another record.
		"around offset 9": func(f *fixture) {
			harness.Exec(f.t, f.Database, `UPDATE destinations SET positions = jsonb_set(positions, '{0,next}', '9')`)
		},
		"around offset 2": func(f *fixture) {
			harness.Exec(f.t, f.Database, `UPDATE destinations SET positions = jsonb_set(positions, '{0,next}', '2')`)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			f := newFixture(t, "")
			f.refuse("waits", http.StatusInternalServerError)
			stop := f.start()
			f.Publish(0, change("waits", 1))
			f.settle(1)
			stop()
			f.Publish(0, change("lost", 1))
			lose(f)
			f.Publish(0, change("rest", 1))

			stop = f.start()
			Contains(t, "the gap", f.await("there is a gap", func(s delivery.Status) bool { return s.Gap != "" }).Gap, cause)
			f.mend()
			Eventually(t, "the rest arrives", func() bool { return f.got("waits") != "" && f.got("rest") != "" })
			stop()
			f.start()
			Contains(t, "the gap after a restart", f.settle(0).Gap, cause)
			f.act(store.DeliveryAction{Action: store.AcknowledgeGap})
			Equal(t, "the gap at last", f.settle(0).Gap, "")
		})
	}
}

func TestEventsInMemoryOutlastTheirTopic(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	arrived, _ := f.hold("A:1") // it is never answered, so the end of the session cuts it short
	f.start()
	f.Publish(0, change("A", 1), change("A", 2))
	<-arrived
	f.RecreateStatusTopic()
	Eventually(t, "both arrive", func() bool { return f.got("A") == "A:1 A:2" })
}

func TestANewPositionAndTheWatermarkKnowTheRecordBeforeThem(t *testing.T) {
	f := newFixture(t, "")
	f.Publish(0, change("old", 1))
	f.Publish(1, change("older", 1))
	f.refuse("waits", http.StatusInternalServerError)
	f.start()
	start := f.settle(0).Cursor.Positions
	True(t, "the new positions have timestamps", start[0].LastMilli > 0 && start[1].LastMilli > start[0].LastMilli)

	f.Publish(0, change("done", 1))
	done := f.settle(0).Cursor.Positions[0]
	f.Publish(0, change("waits", 1))
	f.settle(1)
	Eventually(t, "the watermark has them, before a row and at a position", func() bool {
		mark, _, err := f.Cluster.Watermark(t.Context(), "shop")
		return err == nil && mark.Positions[0].LastMilli == done.LastMilli && mark.Positions[1].LastMilli == start[1].LastMilli
	})
}

func TestTheRunbookKeepsASkippedEventBackThroughARestore(t *testing.T) {
	f := newFixture(t, "")
	f.refuse("A", http.StatusInternalServerError)
	f.start()
	f.Publish(0, change("A", 1))
	f.settle(1)
	restore := f.backUp()
	skip := store.DeliveryAction{Action: store.SkipDelivery, OrderID: "A", EventID: "A:1"}
	f.act(skip)

	f.refuse("", http.StatusServiceUnavailable)
	restore()
	f.Publish(0, change("A", 2))
	f.act(store.DeliveryAction{Action: store.PauseDestination})
	f.awaitState(delivery.Paused)
	f.settle(2)
	f.act(skip)
	f.mend()
	f.act(store.DeliveryAction{Action: store.ResumeDestination})
	f.settle(0)
	Equal(t, "the events", f.got("A"), "A:2")
}
