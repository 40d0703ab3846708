package console

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	brokerTimeout = 3 * time.Second // the rest of the page matters most when Kafka is down
	recent        = 5 * time.Minute // a rejection within it is a problem, and so is a lookup from before it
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
	found := findings{Status: status, now: h.Now, backlog: h.Backlog, lastEvent: traffic.LastEvent}
	if found.Faults, err = c.Store.Faults(r.Context(), h.Now.Add(-recent)); err != nil {
		return err
	}
	if found.quarantine, err = c.Store.QuarantineGroups(r.Context()); err != nil {
		return err
	}
	if found.destinations, _, err = c.destinations(r.Context(), status.KafkaErr == nil && !status.StatusTopicMissing); err != nil {
		return err
	}
	h.Problems = found.problems()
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
