// Package export sends spans to a collector over OTLP, as the OTEL_* variables say. It is apart from package tracing so
// that what only makes spans does not depend on the SDK.
package export

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/tracing"
)

const (
	// A collector that does not answer delays the exit by this long.
	flushTimeout       = time.Second
	failureLogInterval = time.Minute
)

// Options describe the process whose spans are exported.
type Options struct {
	Service, Version string // unless the variables say otherwise
	Registry         prometheus.Registerer
	Log              *slog.Logger
}

// Start begins to export in the background, and does not wait for the collector. Stop sends the spans that are queued.
func (s *Settings) Start(ctx context.Context, options Options) (_ *tracing.Tracer, stop func(), _ error) {
	otel.SetLogger(logr.FromSlogHandler(options.Log.Handler())) // its own does not write JSON
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { options.Log.Warn("tracing has a fault", "error", err) }))
	process, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", options.Service), attribute.String("service.version", options.Version)),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	client, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(s.URL.String()), otlptracehttp.WithHeaders(s.headers))
	if err != nil {
		return nil, nil, fmt.Errorf("%s*: %w", generalPrefix, err)
	}

	counter := func(name, help string) prometheus.Counter {
		return promauto.With(options.Registry).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	out := &exporter{
		SpanExporter: client, headers: s.headers, log: options.Log, sometimes: rate.Sometimes{Interval: failureLogInterval},
		exported: counter("tillwire_spans_exported_total", "Spans that the collector has taken."),
	}
	queue := countingQueue{sdk.NewBatchSpanProcessor(out), counter("tillwire_spans_total", "Spans that have ended, exported or not.")}
	provider := sdk.NewTracerProvider(sdk.WithResource(process), sdk.WithSampler(sdk.AlwaysSample()), sdk.WithSpanProcessor(queue))
	options.Log.Info("tracing is on", "collector", s.URL.Host, "ratio", s.Ratio)

	return tracing.New(provider, s.Ratio), func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if provider.Shutdown(ctx) != nil {
			options.Log.Warn("the collector did not take the last spans in time")
			_ = client.Shutdown(ctx) // it aborts the request, and only repeats that the time is up
		}
	}, nil
}

// A countingQueue counts the spans that it is offered. It drops them while it is full.
type countingQueue struct {
	sdk.SpanProcessor
	ended prometheus.Counter
}

func (q countingQueue) OnEnd(span sdk.ReadOnlySpan) {
	q.ended.Inc()
	q.SpanProcessor.OnEnd(span)
}

// An exporter reports its own failures, since the SDK would log each one with the collector's whole answer.
type exporter struct {
	sdk.SpanExporter
	headers   map[string]string
	exported  prometheus.Counter
	log       *slog.Logger
	sometimes rate.Sometimes
}

func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil {
		e.sometimes.Do(func() { e.log.Warn("cannot export spans, and drops them", "error", e.excerpt(err)) })
	} else {
		e.exported.Add(float64(len(spans)))
	}
	return nil
}

// excerpt shortens an error, and hides the credentials that a collector's answer may repeat.
func (e *exporter) excerpt(err error) string {
	const shortestCredential = 8
	text := err.Error()
	for _, value := range e.headers {
		for word := range strings.FieldsSeq(value) {
			if len(word) >= shortestCredential {
				text = strings.ReplaceAll(text, word, "…")
			}
		}
	}
	return fmt.Sprintf("%.300s", text)
}
