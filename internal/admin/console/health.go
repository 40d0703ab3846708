package console

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	brokerTimeout    = 3 * time.Second // the rest of the page matters most when Kafka is down
	lateAfter        = time.Minute
	recentRejections = 5 * time.Minute
)

type healthView struct {
	Now        time.Time
	Period     period
	Problems   []problem
	Backlog    *store.Queue // nil if Kafka does not respond
	Outbox     store.Queue
	Reviews    store.Queue
	Unattached int64
	Charts     []chart
	Endpoints  []endpointHealth
}

type endpointHealth struct {
	store.Counts
	Name      string
	LastEvent time.Time
}

// A problem is a warning at the top of the health page.
type problem struct {
	Tone                       tone
	Title, Text, Command, Link string
}

var healthPage = newPage[healthView]("health", "health")

func (c *Console) health(r *request) error {
	h := healthView{Now: time.Now(), Period: r.period("1h")}
	status, err := c.Status(r.Context(), brokerTimeout)
	if err != nil {
		return err
	}
	h.Backlog, h.Outbox, h.Reviews = c.backlog(r.Context(), status), status.Outbox, status.AllReviews()
	traffic, err := c.Store.Traffic(r.Context(), h.Period.Since, h.Period.bucket)
	if err != nil {
		return err
	}
	rejections, err := c.Store.RejectionTotals(r.Context(), h.Now.Add(-recentRejections))
	if err != nil {
		return err
	}
	h.Problems = slices.Concat(h.delays(status.Progress), unattachedProblems(status.Unattached), rejectionProblems(rejections))
	h.Unattached = status.Unattached.Count
	h.Charts = []chart{
		h.Period.chart(chart{Name: "Accepted", Meaning: "Signed and stored", Tone: good},
			traffic.Buckets, func(n store.Counts) int64 { return n.Accepted }),
		h.Period.chart(chart{Name: "Rejected", Meaning: "At ingest, or quarantined", Tone: bad},
			traffic.Buckets, func(n store.Counts) int64 { return n.Rejected }),
		h.Period.chart(chart{Name: "Duplicate", Meaning: "Accepted, and seen before", Tone: info},
			traffic.Buckets, func(n store.Counts) int64 { return n.Duplicate }),
		h.Period.chart(chart{Name: "Stale", Meaning: "Accepted, with nothing new", Tone: warn},
			traffic.Buckets, func(n store.Counts) int64 { return n.Stale }),
	}
	for _, name := range c.Endpoints.Names() {
		row := endpointHealth{Name: name, LastEvent: traffic.LastEvent[name]}
		for _, bucket := range traffic.Buckets {
			if bucket.Endpoint == name {
				row.Add(bucket.Counts)
			}
		}
		h.Endpoints = append(h.Endpoints, row)
	}
	return healthPage.show(r, h)
}

func (c *Console) backlog(ctx context.Context, status ops.Status) *store.Queue {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	queue, err := store.Queue{Count: status.Backlog.Size}, status.KafkaErr
	if err == nil {
		queue.Oldest, err = c.Cluster.OldestTimestamp(ctx, status.Backlog.Next)
	}
	if err != nil {
		c.Log.Warn("cannot measure the backlog for the console", "error", err)
		return nil
	}
	return &queue
}

// delays finds what holds up events on their way to orders, or status events on their way to consumers.
func (h healthView) delays(progress store.Progress) (found []problem) {
	late := func(queue store.Queue) bool { return !queue.Oldest.IsZero() && h.Now.Sub(queue.Oldest) > lateAfter }
	for _, at := range progress.Stopped() {
		if at.Partition == store.CatchUpPartition {
			found = append(found, problem{
				Tone: bad, Title: "The catch-up is stopped", Command: "tillwire resume --catch-up",
				Text: "It cannot tell what your services were told: " + at.Stop.Detail + ". Fix that, or let it go on from the payments alone:",
			})
			continue
		}
		found = append(found, problem{
			Tone: bad, Title: fmt.Sprintf("Partition %d is stopped at offset %d", at.Partition, at.Next),
			Text:    capitalize(at.Stop.Detail) + ". Its events wait until the cause is fixed, or until you skip the records that stop it:",
			Command: fmt.Sprintf("tillwire resume --partition %d", at.Partition),
		})
	}
	switch {
	case h.Backlog == nil:
		found = append(found, problem{Tone: bad, Title: "Kafka does not respond",
			Text: "The backlog is unknown. If ingest cannot reach Kafka either, providers get 503 and will send again."})
	case progress.CatchingUp():
		found = append(found, problem{Tone: warn, Title: "The database is catching up",
			Text: "It has lost commits, and is reading them back from the topic. Registrations and decisions are refused until then."})
	case late(*h.Backlog):
		found = append(found, problem{Tone: bad, Title: "An event has waited for " + age(h.Backlog.Oldest),
			Text: "It is safe in Kafka, but orders may be out of date. The processors are behind or stopped, or cannot write."})
	}
	if late(progress.Deferred) {
		found = append(found, problem{Tone: bad, Title: plural(progress.Deferred.Count, "record") + " deferred",
			Text: "Each waits for a row lock or keeps failing, so its order may be out of date. Other orders go on.", Link: link("rejections")})
	}
	if progress.Parked > 0 {
		found = append(found, problem{Tone: bad, Title: plural(progress.Parked, "message") + " parked",
			Text: "The topic " + progress.OldestParked[0].Detail + ". Once the cause is fixed, run:", Command: "tillwire resend"})
	}
	if late(h.Outbox) {
		found = append(found, problem{Tone: bad, Title: "A change has waited for " + age(h.Outbox.Oldest) + " to be published",
			Text: "Your services have not received it. The processors' logs say why the outbox is not being emptied."})
	}
	return found
}

// unattachedProblems warns only of recent payments, since an old one that belongs to no order stays unattached.
func unattachedProblems(unattached store.Unattached) []problem {
	if unattached.OldestRecent.IsZero() {
		return nil
	}
	text := "The money counts for no order, so nothing ships for it."
	for _, source := range unattached.Sources {
		text += " " + ops.UnattachedCause(source)
	}
	return []problem{{Tone: warn, Title: plural(unattached.Count, "unattached payment"), Text: text, Link: link("payments")}}
}

// rejectionProblems leaves out requests for unknown endpoints, since scanners send those to any public port all day.
func rejectionProblems(totals []store.RejectionTotal) (found []problem) {
	var rejected, quarantined int64
	for _, total := range totals {
		if total.Quarantined {
			quarantined += total.Count
		} else if total.Endpoint != "" {
			rejected += total.Count
		}
	}
	if rejected > 0 {
		found = append(found, problem{Tone: warn, Title: plural(rejected, "request") + " rejected in the last 5 minutes",
			Text: "A provider may be getting errors.", Link: link("rejections", "window", "1h")})
	}
	if quarantined > 0 {
		found = append(found, problem{Tone: warn, Title: plural(quarantined, "record") + " in quarantine",
			Text: "Quarantined records affect no order.", Link: link("rejections")})
	}
	return found
}
