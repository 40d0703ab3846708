package check

import (
	"cmp"
	"slices"
	"time"
)

const (
	typePaid = "order.paid"
	// A change bears a time from before its commit, by up to this much if its process was paused or its link silent.
	longestTransaction = 30 * time.Second
)

// checkPaid: an order that was paid has one order.paid in its history and one id for it on the topic. No other has any.
func (c *checker) checkPaid(story Story) {
	rows, ids := 0, []string{}
	for _, row := range c.Orders[story.Order].History {
		if row.Type == typePaid {
			rows++
		}
	}
	short := false
	for _, event := range c.Published[story.Order] {
		if event.Type != typePaid {
			continue
		}
		if short = short || story.isShort(event); !slices.Contains(ids, event.ID) {
			ids = append(ids, event.ID)
		}
	}

	var kind Kind
	switch {
	case short || !story.End.Paid && rows+len(ids) > 0:
		kind = PaidUnearned
	case rows > 1 || len(ids) > 1:
		kind = PaidTwice
	case story.End.Paid && (rows == 0 || len(ids) == 0):
		kind = PaidMissing
	default:
		return
	}
	c.report(kind, story.Order, "%q has order.paid %d times in its history, and as %q on the topic", story.Name, rows, ids)
}

// checkTopic: the topic has each row of the order's history, and nothing else but what a restore undid. A
// consumer that keeps the highest sequence ends where the database does.
func (c *checker) checkTopic(id string) {
	order := c.Orders[id]
	events := c.inSequence(id)

	for _, row := range order.History {
		if !slices.ContainsFunc(events, row.sameAs) {
			c.report(Unpublished, id, "%s of %s", row.Type, row.At.UTC().Format(clock))
		}
	}
	for _, event := range events {
		switch {
		case slices.ContainsFunc(order.History, event.sameAs):
		case slices.ContainsFunc(c.Restores, event.undoneBy):
			c.Undone++
		default:
			c.report(TopicDisagrees, id, "%s of %s is not in its history", event.Type, event.At.UTC().Format(clock))
		}
	}
	if len(events) > 0 {
		if last := events[len(events)-1]; last.Snapshot != order.Snapshot {
			c.report(TopicDisagrees, id, "its highest sequence says %+v, and the database %+v", last.Snapshot, order.Snapshot)
		}
	}
}

// inSequence returns the first delivery of each of an order's events.
func (c *checker) inSequence(order string) []Change {
	events := slices.SortedStableFunc(slices.Values(c.Published[order]), func(a, b Change) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return slices.CompactFunc(events, func(a, b Change) bool { return a.Sequence == b.Sequence && a.ID == b.ID && a.Snapshot == b.Snapshot })
}

func (c Change) sameAs(other Change) bool {
	return c.Type == other.Type && c.Status == other.Status && c.At.Equal(other.At)
}

func (c Change) undoneBy(r Restore) bool {
	return c.At.After(r.BackupAt.Add(-longestTransaction)) && c.At.Before(r.RestoredAt)
}
