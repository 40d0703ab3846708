package ingest

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/tillwire/tillwire/internal/provider"
)

// answerCall answers a verified call of a provider that asks questions.
func (h *Handler) answerCall(req request, dialogue provider.Dialogue, body []byte) *refusal {
	// The database and the broker get one timeout each. A caller that hangs up cuts neither short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(req.Context()), 2*h.Limits.AckTimeout.Duration)
	defer cancel()
	reply, err := dialogue.Answer(ctx, h.Desks[req.route.Name], body)
	if errors.Is(err, errBroker) {
		return brokerUnavailable
	} else if err != nil {
		h.sometimes.Do(func() { h.Log.Error("cannot answer a call", "endpoint", req.route.Name, "error", err) })
		return databaseUnavailable
	}
	h.metrics.answered.WithLabelValues(req.route.Name, strconv.Itoa(reply.Code)).Inc()
	writeJSON(req.response, reply.Body)
	return nil
}

func writeJSON(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // a caller that has gone will call again
}
