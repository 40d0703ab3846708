package check

import (
	"slices"
	"time"
)

const clock = "15:04:05.000"

// checkEvents: an event with an attempt that was ok took effect once, one whose attempts all failed never,
// and any other at most once.
func (c *checker) checkEvents() {
	type placed struct {
		Event
		order string
	}
	acknowledged, possible, found := map[placed]time.Time{}, map[placed]bool{}, map[placed]int{}
	for _, attempt := range c.Attempts {
		event := placed{attempt.Event, attempt.Order}
		possible[event] = possible[event] || attempt.Outcome != Failed
		if attempt.Outcome == OK {
			acknowledged[event] = attempt.End
		}
	}
	for order, events := range c.Events {
		for _, event := range events {
			found[placed{event, order}]++
		}
	}

	c.Acknowledged = len(acknowledged)
	for event, at := range acknowledged {
		if found[event] == 0 {
			c.report(Lost, event.order, "%s was acknowledged at %s", event.Event, at.UTC().Format(clock))
		}
	}
	for event, times := range found {
		switch could, sent := possible[event]; {
		case !sent:
			c.report(Invented, event.order, "%s was never sent for this order", event.Event)
		case !could:
			c.report(Invented, event.order, "every attempt at %s failed", event.Event)
		case times > 1:
			c.report(Doubled, event.order, "%s was applied %d times", event.Event, times)
		}
	}
}

// checkDialogues: what Payme or Click was told stays true. Their stories have one transaction each.
func (c *checker) checkDialogues() {
	numbers, owners := map[string]string{}, map[Event]string{}
	for _, attempt := range c.Attempts {
		if attempt.Refusal != "" {
			c.report(Refused, attempt.Order, "%s got %q at %s", attempt.Event, attempt.Refusal, attempt.End.UTC().Format(clock))
		}
		earlier := numbers[attempt.Order]
		if attempt.Number == "" || attempt.Number == earlier {
			continue
		}
		number := Event{attempt.Event.Source, attempt.Number}
		if earlier != "" {
			c.report(Renumbered, attempt.Order, "its transaction was %s, and then %s", earlier, attempt.Number)
		} else if owner := owners[number]; owner != "" {
			c.report(Renumbered, attempt.Order, "transaction %s is also that of %s", attempt.Number, owner)
		}
		numbers[attempt.Order], owners[number] = attempt.Number, attempt.Order
	}
}

// checkStrays: nothing is known of an order that has no story.
func (c *checker) checkStrays() {
	told := map[string]bool{}
	for _, story := range c.Stories {
		told[story.Order] = true
	}
	reportUntold(c, told, c.Orders, "it is registered")
	reportUntold(c, told, c.Reviews, "it has a review")
	reportUntold(c, told, c.Published, "it is on the status topic")
	for _, payment := range c.Unattached {
		c.report(Invented, "", "payment %s belongs to no order", payment)
	}
	for _, record := range c.Quarantined {
		if !slices.Contains(c.Unreadable, record.Fingerprint) {
			c.report(Quarantined, "", "%s", record.Detail)
		}
	}
}

func reportUntold[V any](c *checker, told map[string]bool, byOrder map[string]V, trace string) {
	for order := range byOrder {
		if !told[order] {
			c.report(Invented, order, "no story has this order, but %s", trace)
		}
	}
}
