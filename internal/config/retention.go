package config

import (
	"cmp"
	"errors"
	"time"
)

const (
	day = 24 * time.Hour
	// The longest time after which any provider redelivers an event, automatically or on request.
	longestRedelivery = 30 * day
)

// Retention holds how long rows are kept. A key that is not set exceeds its default where another setting requires
// that.
type Retention struct {
	Events     Duration `yaml:"events"` // the dedup records
	Rejections Duration `yaml:"rejections"`
	Reviews    Duration `yaml:"reviews"` // closed ones
}

func (r *Retention) complete(root Section, topic, giveUpAfter time.Duration) error {
	r.Events.Duration = cmp.Or(r.Events.Duration, max(90*day, topic, giveUpAfter))
	r.Rejections.Duration = cmp.Or(r.Rejections.Duration, max(30*day, topic))
	r.Reviews.Duration = cmp.Or(r.Reviews.Duration, max(365*day, topic))
	const rule = "may not be shorter than kafka.retention"
	return errors.Join(
		root.Require("retention.events", r.Events.Duration >= max(topic, longestRedelivery), rule+", nor than the 30d in which providers send an event again"),
		root.Require("retention.events", r.Events.Duration >= giveUpAfter,
			"may not be shorter than reconcile.give_up_after, since the reconciler reads an order's events until then"),
		root.Require("retention.rejections", r.Rejections.Duration >= topic, rule),
		root.Require("retention.reviews", r.Reviews.Duration >= topic, rule),
	)
}
