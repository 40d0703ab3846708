package check

import (
	"cmp"
	"fmt"
	"slices"
)

// A Kind names an anomaly.
type Kind string

// The kinds of anomaly.
const (
	Lost           Kind = "lost"             // an acknowledged event is not among its order's
	Doubled        Kind = "doubled"          // an event was applied more than once
	Invented       Kind = "invented"         // something is there that nobody sent, or that was certainly refused
	Quarantined    Kind = "quarantined"      // a sound record was left in quarantine
	WrongEnd       Kind = "wrong-end"        // an order's status, money or reviews are not its story's
	Forgotten      Kind = "forgotten"        // a registration vanished, and no restore accounts for it
	Refused        Kind = "refused"          // a synchronous provider was told no in a story that should succeed
	Renumbered     Kind = "renumbered"       // a transaction was given two numbers, or two were given one
	PaidMissing    Kind = "paid-missing"     // a paid order has no order.paid
	PaidTwice      Kind = "paid-twice"       // it has two ids, or two rows of history
	PaidUnearned   Kind = "paid-unearned"    // order.paid came without the money
	ShippedWrongly Kind = "shipped-wrongly"  // a consumer shipped an order that it should not have, too early, or twice
	NotShipped     Kind = "not-shipped"      // a paid order has no event with ship
	TakenBack      Kind = "taken-back"       // a consumer was told that a status no longer holds, and no operator had accepted that
	Unbalanced     Kind = "unbalanced"       // a payment's movements do not add up to its totals
	Unpublished    Kind = "unpublished"      // a row of history is not on the status topic
	TopicDisagrees Kind = "topic-disagrees"  // the status topic says what the database does not
	Undelivered    Kind = "undelivered"      // an event of the status topic never reached the receiver
	Reordered      Kind = "reordered"        // the receiver took an event before an earlier one of its order
	WrongWebhookID Kind = "wrong-webhook-id" // an event came under two webhook ids, or two came under one
	// Stalled is found by the run itself: a fault did not heal, a process ended, or the backlog did not drain.
	Stalled Kind = "stalled"
)

// An Anomaly is a broken promise, with its evidence.
type Anomaly struct {
	Kind     Kind   `json:"kind"`
	Order    string `json:"order,omitempty"`
	Evidence string `json:"evidence"`
}

// A Verdict is what the checker found, and how much it looked at.
type Verdict struct {
	Anomalies []Anomaly
	// Acknowledged counts the distinct events with an attempt that was ok.
	Acknowledged int
	// Shipped counts the orders that a consumer shipped.
	Shipped int
	// Deliveries counts the distinct events that the receiver took.
	Deliveries int
	// Undone counts the published changes, and Reregistered the registrations, that a restore took back.
	Undone, Reregistered int
}

type checker struct {
	History
	State
	Verdict
}

// Check holds a state to a history. The anomalies are sorted.
func Check(history History, state State) Verdict {
	c := &checker{History: history, State: state}
	c.checkEvents()
	c.checkDialogues()
	c.checkRegistrations()
	c.checkStrays()
	c.checkMovements()
	c.checkWebhookIDs()
	for _, story := range c.Stories {
		c.checkEnd(story)
		if c.checkShipping(story) {
			c.checkPaid(story)
		}
		c.checkTakenBack(story)
		c.checkTopic(story.Order)
		c.checkDeliveries(story.Order)
	}
	slices.SortFunc(c.Anomalies, func(a, b Anomaly) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Order, b.Order), cmp.Compare(a.Evidence, b.Evidence))
	})
	return c.Verdict
}

func (c *checker) report(kind Kind, order, format string, arguments ...any) {
	c.Anomalies = append(c.Anomalies, Anomaly{kind, order, fmt.Sprintf(format, arguments...)})
}
