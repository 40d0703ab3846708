package api

import (
	"context"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type acknowledgeInput struct {
	Body admin.QuarantineSelection
}

func (a *API) acknowledgeQuarantined(ctx context.Context, in *acknowledgeInput) (*response[admin.Acknowledged], error) {
	chosen, who := in.Body, author(ctx, in.Body.Remark)
	filter := store.QuarantineFilter{Reason: chosen.Reason, Until: chosen.Until}
	if chosen.Endpoint != "" {
		filter.Endpoint = &chosen.Endpoint
	}
	switch narrowed := chosen.Partition != nil || chosen.Reason != "" || chosen.Endpoint != ""; {
	case !store.IsText(chosen.Reason + chosen.Endpoint + who.By + who.Note):
		return nil, invalid("body", notText)
	case (chosen.Partition == nil) != (chosen.Offset == nil):
		return nil, invalid("body", "needs both partition and offset, or neither")
	case narrowed == chosen.All:
		return nil, invalid("body", "needs either all, or some of partition and offset, reason and endpoint")
	case chosen.Partition != nil:
		filter.Position = &event.Position{Partition: *chosen.Partition, Offset: *chosen.Offset}
	}
	records, err := a.Acknowledge(ctx, filter, who)
	return &response[admin.Acknowledged]{admin.Acknowledged{Records: records}}, err
}
