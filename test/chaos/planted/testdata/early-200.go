package ingest

import (
	"bytes"
	"context"

	"github.com/tillwire/tillwire/internal/kafka/record"
)

// publishAll lets a webhook be answered before the broker has it.
func (p *Publisher) publishAll(ctx context.Context, records []keyed) error {
	if len(records) == 0 || records[0].record.Kind != record.Webhook {
		return p.soundpublishAll(ctx, records)
	}
	for i := range records {
		records[i].record.Body = bytes.Clone(records[i].record.Body)
	}
	go p.soundpublishAll(context.WithoutCancel(ctx), records)
	return nil
}
