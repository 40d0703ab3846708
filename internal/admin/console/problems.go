package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	lateAfter       = time.Minute
	reviewLateAfter = 24 * time.Hour
)

// A problem is a warning at the top of the health page.
type problem struct {
	Tone                 tone
	Title, Text, Command string
	Since                time.Time // zero if it is unknown
	Link, LinkText       string
	Runbook              runbookEntry
}

// findings are what the problems are derived from.
type findings struct {
	ops.Status
	store.Faults
	now          time.Time
	backlog      *store.Queue // nil if Kafka does not respond
	quarantine   []store.QuarantineGroup
	destinations []delivery.Status
	lastEvent    map[string]time.Time
}

func (f findings) late(since time.Time) bool { return !since.IsZero() && f.now.Sub(since) > lateAfter }

// problems lists those that hold up orders first.
func (f findings) problems() []problem {
	all := slices.Concat(f.stops(), f.backlogProblems(), f.holdups(), f.outboxProblems(), f.deliveryProblems(),
		f.refusals(), f.quarantineProblems(), f.waitingForPeople())
	slices.SortStableFunc(all, func(a, b problem) int { return cmp.Compare(a.Tone, b.Tone) }) // "bad" before "warn"
	return all
}

func (f findings) stops() (found []problem) {
	for _, at := range f.Stopped() {
		p := problem{
			Tone: bad, Title: fmt.Sprintf("Partition %d is stopped at offset %d", at.Partition, at.Next), Since: f.StoppedAt[at.Partition],
			Text:    capitalize(at.Stop.Detail) + ". Its events wait until the cause is fixed, or until you skip the records that stop it:",
			Command: fmt.Sprintf("tillwire resume --partition %d", at.Partition), Runbook: stoppedPartition,
		}
		if at.Partition == store.CatchUpPartition {
			p.Title, p.Command, p.Runbook = "The catch-up is stopped", "tillwire resume --catch-up", stoppedCatchUp
			p.Text = "It cannot tell what your services were told: " + at.Stop.Detail + ". Fix that, or let it go on from the payments alone:"
		}
		found = append(found, p)
	}
	return found
}

func (f findings) backlogProblems() []problem {
	switch {
	case f.backlog == nil:
		return []problem{{Tone: bad, Title: "Kafka does not respond", Runbook: unreachableServer,
			Text: "The backlog is unknown. If ingest cannot reach Kafka either, providers get 503 and will send again."}}
	case f.CatchingUp():
		return []problem{{Tone: warn, Title: "The database is catching up", Runbook: restoredDatabase,
			Text: "It has lost commits, and is reading them back from the topic. Registrations and decisions are refused until then."}}
	case f.late(f.backlog.Oldest):
		var partitions []string
		for _, partition := range slices.Sorted(maps.Keys(f.Backlog.Next)) {
			partitions = append(partitions, strconv.Itoa(int(partition)))
		}
		return []problem{{Tone: bad, Title: "An event has waited for " + age(f.backlog.Oldest), Since: f.backlog.Oldest, Runbook: growingBacklog,
			Text: "It is safe in Kafka, but orders may be out of date. The processors are behind or stopped, or cannot write. " +
				"Partitions with a backlog: " + strings.Join(partitions, ", ") + "."}}
	default:
		return nil
	}
}

func (f findings) holdups() (found []problem) {
	for _, h := range f.Deferred {
		if f.late(h.Oldest) {
			found = append(found, problem{
				Tone: bad, Title: plural(h.Count, "record") + " deferred at " + h.Endpoint, Since: h.Oldest, Runbook: deferredRecord,
				Text: label(h.Reason) + ": " + h.Detail + ". The order may be out of date. Other orders go on.",
				Link: link("rejections"), LinkText: "See the records",
			})
		}
	}
	for _, h := range f.Lookups {
		text := "The provider has no final answer yet, or there are more than its rate limit allows."
		if h.Reason == store.Failing {
			text = "The provider's API fails, or does not know the payment. The processors' log has the error."
		}
		found = append(found, problem{
			Tone: warn, Title: plural(h.Count, "lookup") + " overdue at " + h.Endpoint, Since: h.Oldest, Runbook: overdueLookups,
			Text: text + " The orders may be paid and not show it.",
		})
	}
	return found
}

func (f findings) outboxProblems() (found []problem) {
	if f.Parked > 0 {
		found = append(found, problem{Tone: bad, Title: plural(f.Parked, "message") + " parked", Since: f.OldestParked[0].At, Runbook: parkedMessage,
			Text: "The topic " + f.OldestParked[0].Detail + ". Once the cause is fixed, run:", Command: "tillwire resend"})
	}
	if f.StatusTopicMissing {
		found = append(found, problem{Tone: bad, Title: "The topic orders.status has been deleted", Since: f.Outbox.Oldest, Runbook: deletedStatusTopic,
			Text: "Your services get no events, which wait in the outbox. Create the topic, or restart a processor."})
	} else if f.late(f.Outbox.Oldest) {
		found = append(found, problem{Tone: bad, Title: "A change has waited for " + age(f.Outbox.Oldest) + " to be published", Since: f.Outbox.Oldest,
			Text: "Your services have not received it. The processors' logs say why the outbox is not being emptied.", Runbook: stuckOutbox})
	}
	return found
}

func (f findings) deliveryProblems() (found []problem) {
	for _, d := range f.destinations {
		p := problem{Tone: bad, Since: d.Oldest, Runbook: undeliveredEvents, Link: link("deliveries", "destination", d.Name), LinkText: "See the deliveries"}
		if d.Gap != "" {
			gap := p
			gap.Title, gap.Since, gap.Runbook = "The destination "+d.Name+" may have missed events", d.GapAt, deliveryGap
			gap.Text = capitalize(d.Gap) + "."
			found = append(found, gap)
		}
		state := stateOf(d)
		p.Title, p.Text = "The destination "+d.Name+" is "+string(state), stateMeanings[state]
		switch {
		case state == delivery.Paused:
			p.Tone = warn
			if pause := lastAction(d.Destination, store.PauseDestination); pause != nil {
				p.Since, p.Text = pause.At, pause.By+" paused it. "+p.Text
			}
		case state == delivery.Down || state == delivery.Failing:
		case !f.late(d.Oldest): // a destination is stopped for a moment at each restart
			continue
		case state == delivery.Up:
			p.Title, p.Text = "An event has waited for "+age(d.Oldest)+" to reach "+d.Name, "The receiver refuses some orders, or is too slow."
		}
		p.Text += " Undelivered: " + plural(d.Waiting+d.Backlog, "event") + "."
		found = append(found, p)
	}
	return found
}

func (f findings) refusals() (found []problem) {
	for _, run := range f.Refusals {
		why := explainRejection(run.Reason)
		p := problem{
			Tone: warn, Title: plural(run.Count, "request") + " rejected at " + cmp.Or(run.Endpoint, run.Path) + ": " + strings.ToLower(label(run.Reason)),
			Text: why.Cause + " The latest came from " + run.Address + ".", Since: run.Since, Runbook: why.Runbook,
			Link: link("rejections"), LinkText: "See the rejections",
		}
		// An event is counted only once it is applied, so a backlog could hide one.
		if run.Endpoint != "" && f.backlog != nil && f.backlog.Count == 0 && f.lastEvent[run.Endpoint].Before(run.Since) {
			p.Text += " The endpoint has accepted no event since this began."
		}
		if f.now.Sub(run.Since) > store.RefusalHorizon {
			p.Text += " It may have begun earlier: only the last 7 days are counted."
		}
		found = append(found, p)
	}
	return found
}

func (f findings) quarantineProblems() (found []problem) {
	for _, g := range f.quarantine {
		if g.Acknowledgement != nil {
			continue
		}
		title := plural(g.Count, "record") + " in quarantine"
		if g.Endpoint != "" {
			title += " at " + g.Endpoint
		}
		why := explainQuarantine(g.Reason)
		found = append(found, problem{
			Tone: warn, Title: title + ": " + strings.ToLower(label(g.Reason)), Since: g.FirstAt, Runbook: why.Runbook,
			Text: why.Cause + " A quarantined record affects no order.", Link: link("rejections") + "#quarantine", LinkText: "See or acknowledge",
		})
	}
	return found
}

// waitingForPeople warns only of recent unattached payments, since an old one that belongs to no order stays unattached.
func (f findings) waitingForPeople() (found []problem) {
	if since := f.Unattached.OldestRecent; !since.IsZero() {
		text := "The money counts for no order, so nothing ships for it."
		for _, source := range f.Unattached.Sources {
			text += " " + ops.UnattachedCause(source)
		}
		found = append(found, problem{Tone: warn, Title: plural(f.Unattached.Count, "unattached payment"), Text: text, Since: since,
			Link: link("payments"), LinkText: "See the payments", Runbook: unattachedPayments})
	}
	if reviews := f.AllReviews(); reviews.Count > 0 && f.now.Sub(reviews.Oldest) > reviewLateAfter {
		found = append(found, problem{Tone: warn, Title: "A review has been open for " + age(reviews.Oldest), Since: reviews.Oldest,
			Text: "A customer may have paid and got nothing.", Link: link("reviews"), LinkText: "See the reviews", Runbook: openReview})
	}
	return found
}
