package ingest

import (
	"cmp"
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/kafka/record"
)

// handleWebhook acknowledges a verified webhook once the broker has. Nothing about the body is a reason to
// reject it: after a fix, a replay can read it.
func (h *Handler) handleWebhook(req request, body []byte) record.Reason {
	if h.publishAll(req, body) != nil {
		return record.BrokerUnavailable
	}
	req.response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(req.response, cmp.Or(req.route.Webhook.Ack, "ok\n")) // a sender that has gone will send again
	return accepted
}

// publishAll waits for all of a request's events within one timeout. If some fail, the provider sends them
// all again, and the others are duplicates.
func (h *Handler) publishAll(req request, body []byte) error {
	split := req.route.Webhook.Split
	if split == nil {
		return h.publish(req, body)
	}
	var publishing errgroup.Group
	for _, part := range split(body) {
		publishing.Go(func() error { return h.publish(req, part) })
	}
	return publishing.Wait()
}

func (h *Handler) publish(req request, body []byte) error {
	route := req.route
	key := route.Webhook.Key(body)
	return h.Publisher.Publish(context.Background(), key[:min(len(key), payment.MaxIDBytes)], record.Record{
		Kind: record.Webhook, Endpoint: route.Name, Source: route.Source, ReceivedAt: req.received,
		Header: route.Webhook.StoredHeaders(req.Header), Body: body, BasicAuthOK: route.BasicAuth != nil,
	})
}
