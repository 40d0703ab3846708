package check

import "slices"

var unpaid = []string{"pending", "authorized", "failed", "cancelled"}

// checkShipping: a consumer ships only what its story pays, and not before an operator's decision if it takes one.
// That holds whether it goes by ship, or by order.paid with the final status paid. It reports whether it held.
func (c *checker) checkShipping(story Story) bool {
	var shipped *Change
	for _, event := range c.inSequence(story.Order) {
		if !event.Ship && (event.Type != typePaid || event.FinalStatus != "paid") {
			continue
		}
		var why string
		switch {
		case !story.End.Paid:
			why = "it is never to be paid"
		case story.isShort(event):
			why = "part of the money was missing"
		case story.End.NeedsAcceptance && !c.acceptedBefore(story.Order, event):
			why = "no operator had accepted its review"
		case !event.Ship:
			continue
		case shipped != nil && shipped.ID != event.ID && !slices.ContainsFunc(c.Restores, shipped.overtakenBy):
			why = "it had shipped at " + shipped.At.UTC().Format(clock)
		default:
			shipped = &event
			continue
		}
		c.report(ShippedWrongly, story.Order, "%q shipped at %s, but %s", story.Name, event.At.UTC().Format(clock), why)
		return false
	}
	if status := c.Orders[story.Order].Status; shipped != nil {
		c.Shipped++
	} else if story.End.Paid && (status == "paid" || status == "partially_refunded") {
		c.report(NotShipped, story.Order, "%q is %s, and no event says to ship it", story.Name, status)
	}
	return true
}

// checkTakenBack: what a consumer was told about an order's money stays true, until an operator accepts a review.
func (c *checker) checkTakenBack(story Story) {
	var told Change
	for _, event := range c.inSequence(story.Order) {
		if takesBack(told.FinalStatus, event.FinalStatus) && !c.acceptedBefore(story.Order, event) {
			c.report(TakenBack, story.Order, "%q was %s at %s, and %s at %s", story.Name,
				told.FinalStatus, told.At.UTC().Format(clock), event.FinalStatus, event.At.UTC().Format(clock))
			return
		}
		if !slices.ContainsFunc(c.Restores, event.overtakenBy) {
			told = event
		}
	}
}

// takesBack lists the moves that deny a payment or a refund.
func takesBack(from, to string) bool {
	switch {
	case from == "" || slices.Contains(unpaid, from):
		return false
	case from == "refunded":
		return to != from
	default:
		return slices.Contains(unpaid, to) || from == "partially_refunded" && to == "paid"
	}
}

func (c *checker) acceptedBefore(order string, event Change) bool {
	at, accepted := c.Acceptances[order]
	return accepted && at.Before(event.At)
}

func (s Story) isShort(event Change) bool {
	if s.End.NeedsAcceptance {
		return event.Captured < s.End.Captured
	}
	return event.Captured < s.Total
}

// overtakenBy reports whether an event of the lost database was still on its way at a restore, so that the catch-up
// may not have found it on the topic.
func (c Change) overtakenBy(r Restore) bool { return c.undoneBy(r) && c.Received.After(r.RestoredAt) }
