package ingest

import (
	"net/http"

	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/tracing"
)

// A span has this in place of the request's path, which may hold a secret.
const routePattern = "/webhooks/{endpoint}"

// endSpan says how a request to an endpoint was answered. The reason is empty unless it was rejected.
func (h *Handler) endSpan(req request, status int, reason record.Reason) {
	span := req.span
	if span == nil {
		return
	}
	span.Text(tracing.HTTPMethod, http.MethodPost)
	span.Text(tracing.HTTPRoute, routePattern)
	span.Text(tracing.Endpoint, req.route.Name)
	span.Number(tracing.HTTPStatus, int64(status))
	if reason != accepted {
		span.Fail(string(reason))
	}
	span.Log(h.Log).Debug("request answered", "endpoint", req.route.Name, "status", status, "reason", reason)
	span.End()
}
