package config_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const day = 24 * time.Hour

func TestRetentionMayNotUndercutTheTopicOrTheProviders(t *testing.T) {
	const endpoints = "\nendpoints: {shop: {provider: hmac, secrets: [{env: SECRET}]}}"
	for text, want := range map[string]string{
		"retention: {events: 30d, rejections: 7d, reviews: 7d}":     "<nil>",
		"retention: {events: 29d}":                                  "f:1: retention.events may not be shorter than kafka.retention, nor than the 30d in which providers send an event again",
		"retention: {rejections: 6d}":                               "f:1: retention.rejections may not be shorter than kafka.retention",
		"retention: {reviews: 40d}\nkafka: {retention: 41d}":        "f:1: retention.reviews may not be shorter than kafka.retention",
		"retention: {events: 60d}\nreconcile: {give_up_after: 60d}": "<nil>",
		"retention: {events: 59d}\nreconcile: {give_up_after: 60d}": "f:1: retention.events may not be shorter than reconcile.give_up_after, since the reconciler reads an order's events until then",
	} {
		_, err := config.Parse("f", []byte(text+endpoints))
		Equal(t, text, fmt.Sprint(err), want)
	}
	for _, longer := range []string{"kafka: {retention: 120d}", "reconcile: {give_up_after: 120d}"} {
		cfg, err := config.Parse("f", []byte(longer+endpoints))
		Must(t, err)
		Equal(t, "the default under "+longer, cfg.Retention.Events.Duration, 120*day)
	}
}
