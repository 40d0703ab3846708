package ingest

import (
	"cmp"
	"context"
	"io"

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
	route, parts := req.route, [][]byte{body}
	if route.Webhook.Split != nil {
		parts = route.Webhook.Split(body)
	}
	header, records := route.Webhook.StoredHeaders(req.Header), make([]keyed, len(parts))
	for i, part := range parts {
		key := header.Get(route.Webhook.TransmissionHeader)
		if route.Webhook.Key != nil {
			key = route.Webhook.Key(part)
		}
		records[i] = keyed{key[:min(len(key), payment.MaxIDBytes)], record.Record{
			Kind: record.Webhook, Endpoint: route.Name, Source: route.Source, ReceivedAt: req.received,
			Header: header, Body: part, BasicAuthOK: route.BasicAuth != nil,
		}}
	}
	return h.Publisher.publishAll(req.span.Into(context.Background()), records)
}
