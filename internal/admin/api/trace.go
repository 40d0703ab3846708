package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/tracing"
)

// trace samples the requests that may change something. A caller's own trace gets a link, and no say in the sampling.
func (a *API) trace(ctx huma.Context, next func(huma.Context)) {
	var span *tracing.Span
	operation := ctx.Operation()
	if a.Tracer != nil && operation.Method != http.MethodGet {
		span = a.Tracer.Serve(operation.Method + " " + operation.Path)
	}
	if span == nil {
		next(ctx)
		return
	}
	defer span.End()
	span.Link(ctx.Header(tracing.Header))
	span.Text(tracing.HTTPMethod, operation.Method)
	span.Text(tracing.HTTPRoute, operation.Path)
	ctx = huma.WithContext(ctx, span.Into(ctx.Context()))
	next(ctx)
	span.Number(tracing.HTTPStatus, int64(ctx.Status()))
	if ctx.Status() >= http.StatusInternalServerError {
		span.Fail("server_error")
	}
	span.Log(a.Log).Debug("request answered", "operation", operation.OperationID, "status", ctx.Status())
}
