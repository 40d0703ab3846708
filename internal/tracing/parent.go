package tracing

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Header is the name under which a request carries a parent.
const Header = "traceparent"

// parse returns the zero context for a malformed parent.
func parse(parent string) trace.SpanContext {
	if parent == "" {
		return trace.SpanContext{}
	}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{Header: parent}))
}

func format(span trace.SpanContext) string {
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpanContext(context.Background(), span), headers)
	return headers[Header]
}

// Log returns a logger whose lines name a parent's trace and span, if there is a parent.
func Log(log *slog.Logger, parent string) *slog.Logger {
	span := parse(parent)
	if !span.IsValid() {
		return log
	}
	return log.With("trace_id", span.TraceID().String(), "span_id", span.SpanID().String())
}
