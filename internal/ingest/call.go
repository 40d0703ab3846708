package ingest

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/tillwire/tillwire/internal/kafka/record"
)

// handleCall replies to a verified call of a synchronous provider.
func (h *Handler) handleCall(req request, body []byte) record.Reason {
	// The database and the broker get one timeout each. A caller that hangs up cuts neither short.
	ctx, cancel := context.WithTimeout(req.span.Into(context.WithoutCancel(req.Context())), 2*h.Limits.AckTimeout.Duration)
	defer cancel()
	reply, err := req.route.Sync.Handle(ctx, h.TxnStores[req.route.Name], body)
	if errors.Is(err, errBroker) {
		return record.BrokerUnavailable
	} else if err != nil {
		h.sometimes.Do(func() { req.span.Log(h.Log).Error("cannot answer a call", "endpoint", req.route.Name, "error", err) })
		return record.DatabaseUnavailable
	}
	h.metrics.answered.WithLabelValues(req.route.Name, strconv.Itoa(reply.Code)).Inc()
	req.span.Number("tillwire.reply.code", int64(reply.Code))
	writeJSON(req.response, reply.Body)
	return accepted
}

func writeJSON(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // a caller that has gone will call again
}
