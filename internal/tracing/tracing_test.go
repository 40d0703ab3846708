package tracing_test

import (
	"log/slog"
	"strings"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tillwire/tillwire/internal/tracing"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const sampled = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

func newTracer(ratio float64) (*tracing.Tracer, *tracetest.SpanRecorder) {
	recorder := tracetest.NewSpanRecorder()
	return tracing.New(sdk.NewTracerProvider(sdk.WithSampler(sdk.AlwaysSample()), sdk.WithSpanProcessor(recorder)), ratio), recorder
}

func TestWhatIsNotTracedAllocatesNothing(t *testing.T) {
	never, _ := newTracer(0)
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	for name, tracer := range map[string]*tracing.Tracer{"off": nil, "not sampled": never} {
		Equal(t, "allocations when "+name, testing.AllocsPerRun(100, func() {
			request := tracer.Serve("request")
			request.Link(sampled)
			send := tracing.From(request.Into(ctx)).Child(tracing.Producer, "send")
			send.Topic("raw")
			send.Number("size", 1000)
			send.Fail("refused")
			send.Log(log)
			send.End()
			batch := tracing.Batch{Tracer: tracer, Name: "batch"}
			batch.Continue(send.Parent(), tracing.Consumer, "process")
			batch.Fail("refused")
			batch.End()
			tracer.Accept(nil)
		}), 0)
	}
}

func TestTheRatioIsTheShareOfRequests(t *testing.T) {
	tracer, recorder := newTracer(0.01)
	for range 100_000 {
		tracer.Serve("request").End()
	}
	count := len(recorder.Ended())
	True(t, "about 1,000 are sampled", count > 750 && count < 1250) // eight standard deviations
}

func TestOnlyAWellFormedSampledParentIsFollowed(t *testing.T) {
	tracer, _ := newTracer(0)
	for header, want := range map[string]string{
		sampled:                                        sampled,
		"01" + sampled[2:] + "-\x00\xff":               sampled,
		strings.TrimSuffix(sampled, "1") + "0":         "",
		"00-" + strings.Repeat("0", 32) + sampled[35:]: "",
		sampled + "\r\nX: y":                           "",
		strings.Repeat("-", 1<<20):                     "",
	} {
		Equal(t, "the parent to store", tracer.Accept([]byte(header)), want)
		Equal(t, "whether it gets a span", tracer.Continue(header, tracing.Client, "deliver") != nil, want != "")
	}
}
