package delivery_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

func TestEachOrdersEventsArriveOnceInOrderAndNeedNoRow(t *testing.T) {
	f := newFixture(t, "concurrency: 8, timeout: 1m") // so that they come in several batches
	harness.FailWrites(t, f.Database, "deliveries", "true", "53100")
	f.start()
	f.start()
	for sequence := range int64(3) {
		f.Publish(0, changes("a", 100, sequence+1)...)
		f.Publish(1, changes("ё.b c", 100, sequence+1)...)
	}
	f.settle(0)
	for _, order := range append(changes("a", 100, 1), changes("ё.b c", 100, 1)...) {
		id := order.Data.OrderID
		Equal(t, "the events of "+id, f.got(id), fmt.Sprintf("%[1]s:1 %[1]s:2 %[1]s:3", id))
	}
	Equal(t, "requests", f.shop.Counts(), receiver.Counts{Requests: 600, Taken: 600})
}

func TestHundredsOfRequestsAreInFlightAtOnce(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	all := make(chan struct{})
	release := sync.OnceFunc(func() { close(all) })
	t.Cleanup(release)
	f.shop.Answer(func(orderstatus.Event) int {
		<-all
		return http.StatusOK
	})
	f.start()
	f.Publish(0, changes("a", 300, 1)...)
	Eventually(t, "256 requests are in flight", func() bool { return f.shop.Counts().Requests == 256 })
	release()
	f.settle(0)
	Equal(t, "events taken", f.shop.Counts().Taken, 300)
}

func TestTypesLeaveEventsOutButNeverOneThatShips(t *testing.T) {
	f := newFixture(t, "types: [Order.Refunded]")
	f.start()
	ships, refunded := change("A", 2), change("A", 3)
	ships.Data.Ship, refunded.Type = true, "order.refunded"
	f.Publish(0, change("A", 1), ships, orderstatus.Event{ID: "no status event"}, refunded, change("A", 4))
	f.settle(0)
	Equal(t, "the events", f.got("A"), "A:2 A:3")
}

func TestAFailingOrderHoldsBackOnlyItselfAndIsTriedAgain(t *testing.T) {
	f := newFixture(t, "")
	f.refuse("bad", http.StatusInternalServerError)
	f.start()
	f.Publish(0, change("bad", 1), change("bad", 2), change("good", 1))
	f.settle(2)
	f.Publish(0, change("bad", 3), change("good", 2))
	status := f.settle(3)
	Equal(t, "the other order", f.got("good"), "good:1 good:2")
	Equal(t, "the state", status.State, delivery.Up)
	False(t, "the age is zero", status.Oldest.IsZero())
	Equal(t, "rows that were tried", f.Count("deliveries WHERE attempts > 0 AND last_status = 500 AND event_id = 'bad:1'"), 1)
	Equal(t, "rows behind it", f.Count("deliveries WHERE attempts = 0 AND next_attempt_at IS NULL"), 2)

	f.shop.Answer(receiver.Always(http.StatusOK)) // and no operator asks for a retry
	True(t, "the age is zero", f.settle(0).Oldest.IsZero())
	Equal(t, "the order", f.got("bad"), "bad:1 bad:2 bad:3")
	Equal(t, "overlapping requests", f.shop.Counts().Overlapping, 0)
}

func TestManyFailingOrdersHoldBackNoOther(t *testing.T) {
	for status, state := range map[int]delivery.State{http.StatusUnprocessableEntity: delivery.Failing, http.StatusServiceUnavailable: delivery.Down} {
		t.Run(string(state), func(t *testing.T) {
			f := newFixture(t, "concurrency: 8")
			f.refuse("bad", status)
			f.start()
			f.Publish(0, changes("bad", 200, 1)...)
			f.settle(200)
			f.awaitState(state)
			f.Publish(0, changes("good", 50, 1)...)
			Eventually(t, "the good orders arrive", func() bool { return len(f.shop.Taken()) == 50 })
			f.settle(200)
		})
	}
}

func TestADestinationThatIsDownIsOnlyProbedAndOutlastsRetention(t *testing.T) {
	f := newFixture(t, "concurrency: 4")
	other := f.addDestination("the-other", "")
	f.refuse("", http.StatusServiceUnavailable)
	f.start()
	f.Publish(0, changes("a", 500, 1)...)
	f.Publish(0, changes("a", 500, 2)...)
	Equal(t, "the state", f.settle(1000).State, delivery.Down)
	True(t, "most orders were not tried", f.shop.Counts().Requests < 250)
	Eventually(t, "the other destination has all", func() bool { return other.Counts().Taken == 1000 })

	f.ExpireStatus(0, 1000)
	f.shop.Answer(receiver.Always(http.StatusOK))
	Equal(t, "the gap", f.settle(0).Gap, "")
	for i := range 500 {
		Equal(t, "the events", f.got(fmt.Sprint("a", i)), fmt.Sprintf("a%[1]d:1 a%[1]d:2", i))
	}
}

func TestOneOrderWithManyEventsLeavesRoomForOthers(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusInternalServerError} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			f := newFixture(t, "concurrency: 2, timeout: 1m")
			arrived, release := f.hold("hot:1")
			f.start()
			var hot []orderstatus.Event
			var want []string
			for sequence := range int64(110) { // more than a batch
				hot = append(hot, change("hot", sequence+1))
				want = append(want, hot[sequence].ID)
			}
			f.Publish(0, hot[0])
			<-arrived
			f.Publish(0, append(hot[1:], change("other", 1))...)
			f.settle(110)
			Equal(t, "the other order", f.got("other"), "other:1")
			release(status)
			f.settle(0)
			Equal(t, "the hot order", f.shop.IDs("hot"), want)
		})
	}
}

func TestAPauseLastsThroughARestartAndASkipLetsTheNextEventGo(t *testing.T) {
	f := newFixture(t, "")
	stop := f.start()
	f.act(store.DeliveryAction{Action: store.PauseDestination})
	f.awaitState(delivery.Paused)
	stop()
	f.Publish(0, change("A", 1), change("A", 2), change("B", 1))
	f.start()
	f.settle(3)
	f.act(store.DeliveryAction{Action: store.SkipDelivery, OrderID: "A", EventID: "A:1"})
	Equal(t, "requests during the pause", f.shop.Counts().Requests, 0)

	f.act(store.DeliveryAction{Action: store.ResumeDestination})
	f.settle(0)
	Equal(t, "the events", f.got("A")+" "+f.got("B"), "A:2 B:1")
}

func TestANewDestinationStartsFromNowUnlessToldOtherwise(t *testing.T) {
	f := newFixture(t, "")
	archive := f.addDestination("the-archive", "start: earliest")
	f.Publish(0, change("A", 1))
	f.start()
	f.Publish(0, change("A", 2))
	f.settle(0)
	Equal(t, "from now", f.got("A"), "A:2")
	Eventually(t, "the archive has both", func() bool { return len(archive.IDs("A")) == 2 })
}

func TestARecordWithABadSealIsNotDeliveredAndLeavesAGap(t *testing.T) {
	f := newFixture(t, "timeout: 1m")
	f.start()
	passed, _ := f.PublishSeals()
	Contains(t, "the gap", f.settle(0).Gap, "its seal is missing or wrong")
	Equal(t, "the events", f.shop.IDs("A"), passed)
	Equal(t, "requests", f.shop.Counts().Requests, len(passed))
}
