package check

import "slices"

// checkEnd: the order is at its story's end, or held where the story allows, under a review that proposes the end.
func (c *checker) checkEnd(story Story) {
	order, end := c.Orders[story.Order], story.End
	want, wantReviews := Snapshot{end.Status, end.Captured, end.Refunded}, end.Reviews
	if end.OrHeldAt != "" && order.Status == end.OrHeldAt {
		want.Status = end.OrHeldAt
		wantReviews = slices.Sorted(slices.Values(append([]string{"forbidden_transition to " + end.Status}, end.Reviews...)))
	}
	var reviews []string
	for _, review := range c.Reviews[story.Order] {
		if review.Proposed != "" {
			review.Reason += " to " + review.Proposed
		}
		reviews = append(reviews, review.Reason)
	}
	slices.Sort(reviews)

	if order.Snapshot != want || !slices.Equal(reviews, wantReviews) {
		c.report(WrongEnd, story.Order, "%q ends as %+v with reviews %q, not %+v with %q", story.Name, order.Snapshot, reviews, want, wantReviews)
	} else if end.Status != "" && order.Total != story.Total {
		c.report(WrongEnd, story.Order, "its total is %d, not %d", order.Total, story.Total)
	}
}

// checkRegistrations: the shop registers an order again only when it finds it gone. A registration is answered
// before its copy reaches the topic, so a restore may take back one that had not got there, and no other.
func (c *checker) checkRegistrations() {
	latest := map[string]Registration{}
	for _, again := range c.Registrations {
		gone, repeated := latest[again.Order]
		if latest[again.Order] = again; !repeated {
			continue
		}
		copiedAt, copied := c.Copied[again.Order]
		switch at := gone.End.UTC().Format(clock); {
		case copied && !copiedAt.After(gone.End):
			c.report(Forgotten, again.Order, "it was registered at %s, and the raw topic has the copy", at)
		case !slices.ContainsFunc(c.Restores, func(r Restore) bool { return gone.End.After(r.BackupAt) && gone.Start.Before(r.RestoredAt) }):
			c.report(Forgotten, again.Order, "it was registered at %s, which no restore undid", at)
		default:
			c.Reregistered++
		}
	}
}
