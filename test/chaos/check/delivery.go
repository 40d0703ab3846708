package check

import "slices"

// checkDeliveries: the receiver took each event of the status topic and no other, and none before an earlier one of its
// order. Repeats are allowed at any time.
func (c *checker) checkDeliveries(order string) {
	published, taken := c.Published[order], c.Delivered[order]
	for _, delivery := range taken {
		if !slices.ContainsFunc(published, delivery.carries) {
			c.report(Invented, order, "the receiver took %s, which was never published", delivery.ID)
		}
	}

	type arrival struct {
		Change
		place int
	}
	var earlier []arrival // in the topic's order
	for i, event := range published {
		isEvent := func(d Delivery) bool { return d.carries(event) }
		if slices.ContainsFunc(published[:i], func(e Change) bool { return e.ID == event.ID && e.Sequence == event.Sequence }) {
			continue
		}
		place := slices.IndexFunc(taken, isEvent)
		if place < 0 {
			if !event.Destroyed {
				c.report(Undelivered, order, "%s of %s", event.Type, event.At.UTC().Format(clock))
			}
			continue
		}
		// After a restore the topic itself may have two events out of sequence. Either order is then right.
		if at := slices.IndexFunc(earlier, func(e arrival) bool { return e.Sequence < event.Sequence && e.place > place }); at >= 0 {
			c.report(Reordered, order, "the receiver took %s before %s", event.ID, earlier[at].ID)
		}
		earlier = append(earlier, arrival{event, place})
		c.Deliveries++
	}
}

// checkWebhookIDs: a receiver that acts once for each webhook-id acts once for each event.
func (c *checker) checkWebhookIDs() {
	events, webhookIDs := map[string]string{}, map[string]string{}
	for order, taken := range c.Delivered {
		for _, d := range taken {
			if other, found := events[d.WebhookID]; found && other != d.ID {
				c.report(WrongWebhookID, order, "%s and %s both came as %s", other, d.ID, d.WebhookID)
			}
			if other, found := webhookIDs[d.ID]; found && other != d.WebhookID {
				c.report(WrongWebhookID, order, "%s came as %s and as %s", d.ID, other, d.WebhookID)
			}
			events[d.WebhookID], webhookIDs[d.ID] = d.ID, d.WebhookID
		}
	}
}

func (d Delivery) carries(event Change) bool {
	return d.ID == event.ID && d.Sequence == event.Sequence && d.Ship == event.Ship
}
