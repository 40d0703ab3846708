package tracing

import (
	"context"
	"log/slog"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// The attributes that several packages set.
const (
	Endpoint   = "tillwire.endpoint"
	Order      = "tillwire.order.id"
	HTTPMethod = "http.request.method"
	HTTPRoute  = "http.route"
	HTTPStatus = "http.response.status_code"
)

// A Span is one step of a sampled request. No method takes an error, whose text may quote a body or a URL.
type Span struct {
	tracer *Tracer
	span   trace.Span
	parent string
}

// Parent returns what a later step needs to continue the trace under this span, or "".
func (s *Span) Parent() string {
	if s == nil {
		return ""
	}
	return s.parent
}

// Child starts a span under this one.
func (s *Span) Child(kind trace.SpanKind, name string) *Span {
	if s == nil {
		return nil
	}
	return s.tracer.start(s.span.SpanContext(), kind, name)
}

// Link refers to a caller's span, if the header is well formed.
func (s *Span) Link(header string) {
	if s != nil {
		s.span.AddLink(trace.Link{SpanContext: parse(header)})
	}
}

// Text sets an attribute.
func (s *Span) Text(key, value string) {
	if s != nil { // invalid UTF-8 would fail the export of all spans that go with this one
		s.span.SetAttributes(attribute.String(key, strings.ToValidUTF8(value, "\uFFFD")))
	}
}

// Number sets an attribute.
func (s *Span) Number(key string, value int64) {
	if s != nil {
		s.span.SetAttributes(attribute.Int64(key, value))
	}
}

// Topic says which Kafka topic the span writes or reads.
func (s *Span) Topic(name string) {
	s.Text("messaging.system", "kafka")
	s.Text("messaging.destination.name", name)
}

// Fail marks the span as failed, for a reason from a fixed set.
func (s *Span) Fail(reason string) {
	if s != nil {
		s.Text("error.type", reason)
		s.span.SetStatus(codes.Error, reason)
	}
}

// End ends the span and queues it for export. It never waits.
func (s *Span) End() {
	if s != nil {
		s.span.End()
	}
}

// Log is [Log] with this span as the parent.
func (s *Span) Log(log *slog.Logger) *slog.Logger { return Log(log, s.Parent()) }

type spanKey struct{}

// Into returns a context from which [From] gets the span.
func (s *Span) Into(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	return context.WithValue(ctx, spanKey{}, s)
}

// From returns a context's span, or nil.
func From(ctx context.Context) *Span {
	span, _ := ctx.Value(spanKey{}).(*Span)
	return span
}
