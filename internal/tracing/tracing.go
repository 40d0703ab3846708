// Package tracing makes OpenTelemetry spans. A nil [Tracer] or [Span] does nothing and allocates nothing. A tracer is
// nil while tracing is off, and a span is nil unless its request was sampled.
//
// A request is sampled once, when it arrives. Only a sampled one hands on a parent, which is the text of a W3C
// traceparent header, and each later step traces exactly what comes with one.
package tracing

import (
	"context"
	"math/rand/v2"

	"go.opentelemetry.io/otel/trace"
)

// The kinds of span.
const (
	Client   = trace.SpanKindClient
	Producer = trace.SpanKindProducer
	Consumer = trace.SpanKindConsumer
)

// A Tracer starts spans. It is safe for concurrent use.
type Tracer struct {
	tracer trace.Tracer
	ratio  float64
}

// New returns a tracer that samples a share of requests. The provider must record every span that it is given.
func New(provider trace.TracerProvider, ratio float64) *Tracer {
	return &Tracer{provider.Tracer("github.com/tillwire/tillwire"), ratio}
}

// Serve starts a new trace for a request, if it is sampled. Nothing in the request has a say in that.
func (t *Tracer) Serve(name string) *Span {
	if t == nil || rand.Float64() >= t.ratio {
		return nil
	}
	return t.start(trace.SpanContext{}, trace.SpanKindServer, name)
}

// Continue starts a span under a parent, if that is well formed and sampled.
func (t *Tracer) Continue(parent string, kind trace.SpanKind, name string) *Span {
	if t == nil {
		return nil
	}
	if from := parse(parent); from.IsSampled() {
		return t.start(from, kind, name)
	}
	return nil
}

// Accept returns a header as a parent that is fit to store, or "" if [Tracer.Continue] would not follow it.
func (t *Tracer) Accept(header []byte) (parent string) {
	if t == nil {
		return ""
	}
	if from := parse(string(header)); from.IsSampled() {
		return format(from)
	}
	return ""
}

func (t *Tracer) start(parent trace.SpanContext, kind trace.SpanKind, name string) *Span {
	_, span := t.tracer.Start(trace.ContextWithSpanContext(context.Background(), parent), name, trace.WithSpanKind(kind))
	return &Span{tracer: t, span: span, parent: format(span.SpanContext())}
}

// A Batch is work that serves many traces at once. It gets a trace of its own, whose one span is linked to and from a span
// in each of theirs. It starts with the first of them, so a batch with none is not traced.
type Batch struct {
	Tracer *Tracer
	Name   string
	Size   int // with what is not traced

	span  *Span
	items []*Span
}

// Continue is [Tracer.Continue] for one of the batch's items. The span ends with the batch.
func (b *Batch) Continue(parent string, kind trace.SpanKind, name string) *Span {
	item := b.Tracer.Continue(parent, kind, name)
	if item == nil {
		return nil
	}
	if b.span == nil {
		b.span = b.Tracer.start(trace.SpanContext{}, trace.SpanKindInternal, b.Name)
		b.span.Number("messaging.batch.message_count", int64(b.Size))
	}
	b.span.span.AddLink(trace.Link{SpanContext: item.span.SpanContext()})
	item.span.AddLink(trace.Link{SpanContext: b.span.span.SpanContext()})
	b.items = append(b.items, item)
	return item
}

// Fail is [Span.Fail] for the batch's own span.
func (b *Batch) Fail(reason string) { b.span.Fail(reason) }

// End ends the items' spans and its own.
func (b *Batch) End() {
	for _, item := range b.items {
		item.End()
	}
	b.span.End()
}
