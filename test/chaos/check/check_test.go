package check

import (
	"go/build"
	"slices"
	"strings"
	"testing"
	"time"
)

func at(seconds int64) time.Time { return time.Unix(1_800_000_000+seconds, 0) }

var (
	payment, other = Event{"stripe", "evt_1"}, Event{"stripe", "evt_2"}
	paid           = Snapshot{Status: "paid", Captured: 100}
	paidChange     = Change{Snapshot: paid, ID: "A:paid", Type: "order.paid", Sequence: 10, At: at(10), FinalStatus: "paid", Ship: true}
)

// A run is a sound one of a single paid order, for a case to spoil.
type run struct {
	History
	State
}

func soundRun() *run {
	return &run{
		History{
			Stories:       []Story{{Order: "A", Name: "paid", Total: 100, End: End{Status: "paid", Captured: 100, Paid: true}}},
			Attempts:      []Attempt{{Event: payment, Order: "A", Outcome: Unknown}, {Event: payment, Order: "A", Outcome: OK}},
			Registrations: []Registration{{"A", at(1), at(2)}},
		},
		State{
			Orders:    map[string]Order{"A": {Snapshot: paid, Total: 100, History: []Change{paidChange}}},
			Events:    map[string][]Event{"A": {payment}},
			Reviews:   map[string][]Review{},
			Published: map[string][]Change{"A": {paidChange}},
			Copied:    map[string]time.Time{"A": at(1)},
		},
	}
}

func (r *run) try(outcomes ...Outcome) *run {
	for _, outcome := range outcomes {
		r.Attempts = append(r.Attempts, Attempt{Event: other, Order: "A", Outcome: outcome})
	}
	return r
}

func (r *run) apply(events ...Event) { r.Events["A"] = append(r.Events["A"], events...) }

func (r *run) publish(change Change) { r.Published["A"] = append(r.Published["A"], change) }

// move makes a change that the database and the topic agree on.
func (r *run) move(eventType string, to Snapshot) *run {
	change := Change{Snapshot: to, ID: "A:later", Type: eventType, Sequence: 20, At: at(20), FinalStatus: to.Status}
	r.Orders["A"] = Order{Snapshot: to, Total: 100, History: []Change{paidChange, change}}
	r.publish(change)
	return r
}

func (r *run) restore(backupAt, restoredAt int64) *run {
	r.Restores = append(r.Restores, Restore{at(backupAt), at(restoredAt)})
	return r
}

func (r *run) registerAgain(copiedAt int64) {
	r.Registrations, r.Copied["A"] = append(r.Registrations, Registration{"A", at(8), at(9)}), at(copiedAt)
}

func (r *run) tell(order, number string) *run {
	r.Attempts = append(r.Attempts, Attempt{Event: Event{"payme", order}, Order: order, Outcome: Unknown, Number: number})
	return r
}

func (r *run) holdAsRefunded(reviews ...Review) {
	r.Stories[0].End.OrHeldAt, r.Reviews["A"] = "refunded", reviews
	r.move("order.refunded", Snapshot{Status: "refunded", Captured: 100})
}

func (r *run) payShort() *Change {
	event := &r.move("order.updated", paid).Published["A"][0]
	event.Captured = 50
	return event
}

// learnWith has the event's transaction end at a status that does not ship.
func (c *Change) learnWith(status string) { c.FinalStatus, c.Ship = status, false }

func (r *run) shipAgain() *run {
	r.move("order.updated", paid).Published["A"][1].Ship = true
	return r
}

func (r *run) accept(seconds int64) *run {
	r.Acceptances = map[string]time.Time{"A": at(seconds)}
	return r
}

func (r *run) endAt(status string) {
	r.Stories[0].End.Status = status
	r.move("order."+status, Snapshot{Status: status, Captured: 100})
}

// forget has a restore at 17 undo a status, after which the order is paid again.
func (r *run) forget(status string, receivedAt int64) {
	r.restore(12, 17).move("order.updated", paid)
	r.publish(Change{ID: "A:" + status, Type: "order." + status, Sequence: 15, At: at(15), FinalStatus: status, Received: at(receivedAt)})
}

func TestEachHistoryGetsItsAnomalies(t *testing.T) {
	early := Change{Snapshot: Snapshot{Status: "authorized"}, ID: "A:authorized", Type: "order.authorized", Sequence: 5, At: at(5)}
	late := Change{Snapshot: Snapshot{"refunded", 100, 100}, ID: "A:refunded", Type: "order.refunded", Sequence: 15, At: at(15)}
	for _, c := range []struct {
		name  string
		spoil func(*run)
		want  []Kind
	}{
		{"nothing wrong", func(*run) {}, nil},
		{"acknowledged and absent", func(r *run) { r.try(Failed, OK, Unknown) }, []Kind{Lost}},
		{"unknown and absent", func(r *run) { r.try(Unknown) }, nil},
		{"unknown and present", func(r *run) { r.try(Unknown, Failed).apply(other) }, nil},
		{"unknown and present twice", func(r *run) { r.try(Unknown).apply(other, other) }, []Kind{Doubled}},
		{"acknowledged and present twice", func(r *run) { r.apply(payment) }, []Kind{Doubled}},
		{"failed and absent", func(r *run) { r.try(Failed) }, nil},
		{"failed and present", func(r *run) { r.try(Failed, Failed).apply(other) }, []Kind{Invented}},
		{"never sent", func(r *run) { r.apply(other) }, []Kind{Invented}},
		{"under another source", func(r *run) { r.Events["A"] = []Event{{"hmac", payment.ID}} }, []Kind{Invented, Lost}},
		{"under another order", func(r *run) { r.Events = map[string][]Event{"B": {payment}} }, []Kind{Invented, Lost}},
		{"an order without a story", func(r *run) { r.Orders["B"] = Order{} }, []Kind{Invented}},
		{"a review without a story", func(r *run) { r.Reviews["B"] = []Review{{Reason: "unknown_order"}} }, []Kind{Invented}},
		{"news without a story", func(r *run) { r.Published["B"] = []Change{paidChange} }, []Kind{Invented}},
		{"a payment without an order", func(r *run) { r.Unattached = []string{"pi_9"} }, []Kind{Invented}},
		{"a record set aside", func(r *run) { r.Unreadable, r.Quarantined = []string{"ab"}, []Rejection{{Fingerprint: "cd"}} }, []Kind{Quarantined}},
		{"an unreadable one set aside", func(r *run) { r.Unreadable, r.Quarantined = []string{"ab"}, []Rejection{{Fingerprint: "ab"}} }, nil},

		{"another status", func(r *run) { r.move("order.disputed", Snapshot{"disputed", 100, 0}) }, []Kind{WrongEnd}},
		{"money counted twice", func(r *run) { r.move("order.updated", Snapshot{"paid", 200, 0}) }, []Kind{WrongEnd}},
		{"another total", func(r *run) { r.Stories[0].Total = 99 }, []Kind{WrongEnd}},
		{"a needless review", func(r *run) { r.Reviews["A"] = []Review{{Reason: "overpaid"}} }, []Kind{WrongEnd}},
		{"a missing review", func(r *run) { r.Stories[0].End.Reviews = []string{"overpaid"} }, []Kind{WrongEnd}},
		{"held under the right review", func(r *run) { r.holdAsRefunded(Review{"forbidden_transition", "paid"}) }, nil},
		{"held under a wrong review", func(r *run) { r.holdAsRefunded(Review{"forbidden_transition", "disputed"}) }, []Kind{WrongEnd}},
		{"held in silence", func(r *run) { r.holdAsRefunded() }, []Kind{WrongEnd}},

		{"order.paid delivered twice", func(r *run) { r.publish(paidChange) }, nil},
		{"order.paid issued twice", func(r *run) { r.move("order.paid", paid); r.Published["A"][1].ID = "A:paid" }, []Kind{PaidTwice}},
		{"order.paid under a second id", func(r *run) {
			r.publish(paidChange)
			r.Published["A"][1].ID, r.Published["A"][1].Ship = "A:paid:2", false
		}, []Kind{PaidTwice}},
		{"order.paid never published", func(r *run) { delete(r.Published, "A") }, []Kind{NotShipped, PaidMissing, Unpublished}},
		{"order.paid for an unpaid story", func(r *run) { r.Stories[0].End.Paid = false; r.Published["A"][0].learnWith("refunded") }, []Kind{PaidUnearned}},
		{"order.paid ahead of the money", func(r *run) { r.payShort().learnWith("disputed") }, []Kind{NotShipped, PaidUnearned}},

		{"an unpaid story ships", func(r *run) { r.Stories[0].End.Paid = false }, []Kind{ShippedWrongly}},
		{"it ships ahead of the money", func(r *run) { r.payShort() }, []Kind{ShippedWrongly}},
		{"it ships by the older rule alone", func(r *run) { r.payShort().Ship = false }, []Kind{ShippedWrongly}},
		{"it ships twice", func(r *run) { r.shipAgain() }, []Kind{ShippedWrongly}},
		{"it ships again after a restore", func(r *run) { r.restore(5, 15).shipAgain() }, []Kind{ShippedWrongly}},
		{"a restore overtakes its first shipment", func(r *run) { r.restore(5, 15).shipAgain().Published["A"][0].Received = at(16) }, nil},
		{"it never ships", func(r *run) { r.Published["A"][0].Ship = false }, []Kind{NotShipped}},
		{"it ships with no decision", func(r *run) { r.Stories[0].End.NeedsAcceptance = true }, []Kind{ShippedWrongly}},
		{"it ships before the decision", func(r *run) { r.accept(11).Stories[0].End.NeedsAcceptance = true }, []Kind{ShippedWrongly}},
		{"it ships after the decision", func(r *run) { r.accept(9).Stories[0].End.NeedsAcceptance = true }, nil},

		{"paid and then failed", func(r *run) { r.endAt("failed") }, []Kind{TakenBack}},
		{"paid and then failed by a decision", func(r *run) { r.accept(19).endAt("failed") }, nil},
		{"paid and then failed before a decision", func(r *run) { r.accept(21).endAt("failed") }, []Kind{TakenBack}},
		{"a restore forgets a refund", func(r *run) { r.forget("refunded", 16) }, []Kind{TakenBack}},
		{"a restore forgets a partial refund", func(r *run) { r.forget("partially_refunded", 16) }, []Kind{TakenBack}},
		{"a restore overtakes a refund", func(r *run) { r.forget("refunded", 18) }, nil},
		{"a dispute ends during a restore", func(r *run) { r.forget("disputed", 16) }, nil},

		{"news that the database lacks", func(r *run) { r.publish(early) }, []Kind{TopicDisagrees}},
		{"news that a restore undid", func(r *run) { r.restore(3, 7).publish(early) }, nil},
		{"news from after the restore", func(r *run) { r.restore(3, 4).publish(early) }, []Kind{TopicDisagrees}},
		{"news from long before the backup", func(r *run) { r.restore(50, 60).publish(early) }, []Kind{TopicDisagrees}},
		{"undone news left as the last word", func(r *run) { r.restore(12, 17).publish(late) }, []Kind{TopicDisagrees}},

		{"a registration gone with no restore", func(r *run) { r.registerAgain(8) }, []Kind{Forgotten}},
		{"one that the backup held", func(r *run) { r.restore(3, 7).registerAgain(8) }, []Kind{Forgotten}},
		{"one that the topic held", func(r *run) { r.restore(0, 7).registerAgain(1) }, []Kind{Forgotten}},
		{"one that neither held", func(r *run) { r.restore(0, 7).registerAgain(8) }, nil},

		{"a number told twice", func(r *run) { r.tell("A", "7").tell("A", "7").tell("B", "8") }, nil},
		{"a number that changes", func(r *run) { r.tell("A", "7").tell("A", "8") }, []Kind{Renumbered}},
		{"a number used again", func(r *run) { r.tell("A", "7").tell("B", "7") }, []Kind{Renumbered}},
		{"a sound call refused", func(r *run) { r.try(Failed).Attempts[2].Refusal = "-31003" }, []Kind{Refused}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := soundRun()
			c.spoil(r)
			r.deliverAll()
			r.expect(t, c.want)
		})
	}
}

func (r *run) expect(t *testing.T, want []Kind) {
	t.Helper()
	var got []Kind
	anomalies := Check(r.History, r.State).Anomalies
	for _, anomaly := range anomalies {
		got = append(got, anomaly.Kind)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %v", anomalies, want)
	}
}

func TestTheVerdictCountsEventsAndNotAttempts(t *testing.T) {
	r := soundRun().try(OK, OK).restore(0, 7)
	r.apply(other)
	r.registerAgain(8)
	undone := Change{ID: "A:failed", Type: "order.failed", Sequence: 5, At: at(5)}
	r.publish(undone)
	r.publish(undone)
	r.deliverAll()
	if got := Check(r.History, r.State); len(got.Anomalies) > 0 || got.Acknowledged != 2 || got.Undone != 1 || got.Reregistered != 1 {
		t.Errorf("got %+v, want 2 acknowledged, 1 undone and 1 registered again", got)
	}
}

func TestTheCheckerImportsOnlyTheStandardLibrary(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, ".") {
			t.Errorf("it imports %s", path)
		}
	}
}
