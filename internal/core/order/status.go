package order

import "slices"

// Status is the state of an order that its consumers see.
type Status string

// The statuses. The first four are unpaid.
const (
	Pending           Status = "pending"
	Authorized        Status = "authorized"
	Failed            Status = "failed"
	Cancelled         Status = "cancelled"
	Paid              Status = "paid"
	PartiallyRefunded Status = "partially_refunded"
	Refunded          Status = "refunded"
	Disputed          Status = "disputed"
	ChargedBack       Status = "charged_back"
)

// Statuses lists every status.
var Statuses = []Status{Pending, Authorized, Failed, Cancelled, Paid, PartiallyRefunded, Refunded, Disputed, ChargedBack}

// transitions is the table of allowed moves. Leaving Cancelled has further conditions: see [Order.mayMove].
var transitions = map[Status][]Status{
	Pending:           {Authorized, Paid, Failed, Cancelled},
	Authorized:        {Paid, Failed, Cancelled},
	Failed:            {Authorized, Paid, Cancelled},
	Cancelled:         {Authorized, Paid, Failed},
	Paid:              {PartiallyRefunded, Refunded, Disputed, ChargedBack},
	PartiallyRefunded: {Refunded, Disputed, ChargedBack},
	Disputed:          {Paid, PartiallyRefunded, Refunded, ChargedBack},
	ChargedBack:       {Paid, PartiallyRefunded, Refunded, Disputed},
	Refunded:          {},
}

// Unpaid reports whether the status comes before payment.
func (s Status) Unpaid() bool {
	return s == Pending || s == Authorized || s == Failed || s == Cancelled
}

// stepTowards returns the next status on the way to a target: an unpaid order goes through Paid first.
func (s Status) stepTowards(target Status) Status {
	if s.Unpaid() && !target.Unpaid() {
		return Paid
	}
	return target
}

func (s Status) leadsTo(next Status) bool { return slices.Contains(transitions[s], next) }
