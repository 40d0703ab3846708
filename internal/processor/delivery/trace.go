package delivery

import (
	"net/http"
	"strconv"

	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

// endSpan describes an attempt. It leaves out the URL and the answer's text, which may hold a credential.
func (s *session) endSpan(span *tracing.Span, d store.Delivery, got answer) {
	if span == nil {
		return
	}
	span.Text("tillwire.destination", s.claim.Destination)
	span.Text(tracing.Order, d.OrderID)
	span.Text("cloudevents.event_type", d.Type)
	span.Text(tracing.HTTPMethod, http.MethodPost)
	span.Number("http.request.resend_count", int64(d.Attempts))
	if got.status == 0 {
		span.Fail("no_answer")
	} else {
		span.Number(tracing.HTTPStatus, int64(got.status))
		if !got.delivered() {
			span.Fail(strconv.Itoa(got.status))
		}
	}
	span.Log(s.log).Debug("delivery attempted", "order", d.OrderID, "status", got.status)
	span.End()
}
