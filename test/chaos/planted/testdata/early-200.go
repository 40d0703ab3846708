package ingest

import (
	"bytes"
	"context"

	"github.com/tillwire/tillwire/internal/kafka/record"
)

// Publish lets a webhook be answered before the broker has it.
func (p *Publisher) Publish(ctx context.Context, key string, r record.Record) error {
	if r.Kind != record.Webhook {
		return p.soundPublish(ctx, key, r)
	}
	r.Body = bytes.Clone(r.Body)
	go p.soundPublish(context.WithoutCancel(ctx), key, r)
	return nil
}
