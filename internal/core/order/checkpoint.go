package order

import (
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// maxCheckpointKeys bounds each list of a checkpoint, and so the size of a status event.
const maxCheckpointKeys = 100

// A Checkpoint is the part of an order that its facts cannot give back, because it depends on when they arrived.
// Each status event carries one, so a restored database can go on from what consumers were told.
type Checkpoint struct {
	Terms          Terms // without the receipt and notes. Their own copy may still be in the outbox when the database is lost
	WasPaid        bool
	Shipped        bool
	Blocked        Status
	CancelledBy    []payment.Key
	Payments       []payment.Key // those that count for the order
	AwaitsShipping bool
	PaidAgain      int
	Historical     bool
}

// Checkpoint returns the order's checkpoint as of one of the derivation's changes.
func (d Derivation) Checkpoint(change int) Checkpoint {
	o := d.Order
	// The database may be lost before the later changes are published, and order.paid must then be published again.
	paidLater := slices.ContainsFunc(d.Changes[change+1:], func(c Change) bool { return c.Type == TypePaid })
	shipsLater := slices.ContainsFunc(d.Changes[change+1:], func(c Change) bool { return c.Ship })
	c := Checkpoint{
		AwaitsShipping: o.AwaitsShipping || shipsLater, PaidAgain: o.PaidAgain, Historical: o.Historical,
		Terms: o.Terms, WasPaid: o.WasPaid && !paidLater, Shipped: o.Shipped, Blocked: o.Blocked,
		CancelledBy: o.CancelledBy[:min(len(o.CancelledBy), maxCheckpointKeys)], Payments: d.counted,
	}
	c.Terms.Detail, c.Terms.Amendments = nil, slices.Clone(c.Terms.Amendments)
	for i := range c.Terms.Amendments {
		c.Terms.Amendments[i].Note = ""
	}
	return c
}

// checkpointKeys lists the payments that moved money first, in case not all fit.
func checkpointKeys(payments []payment.Totals) (keys []payment.Key) {
	for _, movedMoney := range []bool{true, false} {
		for i := range payments {
			if payments[i].MovedMoney() == movedMoney && len(keys) < maxCheckpointKeys {
				keys = append(keys, payments[i].Key)
			}
		}
	}
	return keys
}

// Published is a status event as a catch-up reads it back.
type Published struct {
	OrderID string
	Change
	Currency           string
	Captured, Refunded int64
	// Checkpoint is nil unless the event's seal is good. Anyone who can write to the topic could have made such an event.
	Checkpoint *Checkpoint
}

// Restore takes a status event that was published before the database lost commits, and reports whether the order's
// row lacked it. All facts must have been merged before.
func (w *WorkingSet) Restore(p Published) (lost bool) {
	o := w.Order(p.OrderID)
	lost = p.Sequence > o.Sequence
	if p.Checkpoint == nil {
		if lost {
			w.touch(o.ID).Shipped = o.Shipped || p.Type == TypePaid && !o.WasPaid || p.Ship
		}
		return lost
	}

	// An order's events can be in two partitions, so an earlier change may come after a later one.
	w.touch(o.ID).Version = max(o.Version, p.Version)
	w.restored[o.ID] = append(w.restored[o.ID], p.Change)
	if suffix := strings.TrimPrefix(p.ID, o.ID+":"); p.Type != TypePaid && p.Type != TypeUpdated && !slices.Contains(o.ChangeIDs, suffix) {
		o.rememberChangeID(suffix)
	}
	if lost {
		o.adopt(p)
		for _, key := range p.Checkpoint.Payments {
			w.place(key, o.ID)
		}
	}
	return lost
}

func (o *Order) adopt(p Published) {
	c := p.Checkpoint
	if c.Terms.Revision > o.Terms.Revision {
		detail := o.Terms.Detail
		o.Terms = c.Terms
		o.Terms.Detail = detail
	}
	o.Status, o.Sequence = p.To, p.Sequence
	o.Amount, o.Currency, o.Captured, o.Refunded = c.Terms.Amount, p.Currency, p.Captured, p.Refunded
	o.WasPaid, o.Shipped, o.Historical = o.WasPaid || c.WasPaid, o.Shipped || c.Shipped, o.Historical || c.Historical
	o.Blocked, o.CancelledBy, o.AwaitsShipping, o.PaidAgain = c.Blocked, c.CancelledBy, c.AwaitsShipping, c.PaidAgain
	if o.CreatedAt.IsZero() {
		o.CreatedAt = p.At
	}
}

// place makes a payment that names several orders count for one of them.
func (w *WorkingSet) place(key payment.Key, orderID string) {
	if p := w.Payment(key); !p.IsAssigned() && slices.Contains(p.OtherOrders(), orderID) {
		p.OrderID = orderID
		w.paymentChanged(p)
	}
}

// PlaceByReceipt makes a payment that names several orders count for the one that was named first. A catch-up reads
// the partitions in another order than they were written in. The reports are all of the payment's, oldest first.
// A payment whose order has told its consumers something stays where it is.
func (w *WorkingSet) PlaceByReceipt(key payment.Key, reports []payment.Report) {
	var named []string
	for _, report := range reports {
		named = append(named, report.Orders()...)
	}
	if present := w.Payment(key).OrderID; slices.Contains(named, present) && w.Order(present).Sequence == 0 {
		w.place(key, named[0])
	}
}
