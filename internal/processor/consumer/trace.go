package consumer

import (
	"strconv"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/tracing"
)

// A batchTrace is the spans of one attempt at a batch.
type batchTrace struct {
	tracing.Batch
	records map[event.Position]*tracing.Span // nil unless one is traced
}

// traceRecord starts a record's span, under which its events' status events are then published. A catch-up starts
// none: its records were applied before, and their traces have long ended.
func (s *session) traceRecord(t *batchTrace, r decoded) {
	if r.Record.Trace == "" || r.Position.Offset < s.partitions[r.Position.Partition].CatchUpTo {
		return
	}
	span := t.Continue(r.Record.Trace, tracing.Consumer, "process payments.raw")
	if span == nil {
		return
	}
	span.Topic(s.Cluster.Raw)
	span.Text("messaging.destination.partition.id", strconv.Itoa(int(r.Position.Partition)))
	span.Number("messaging.kafka.offset", r.Position.Offset)
	span.Text(tracing.Endpoint, r.Record.Endpoint)
	if r.Fault != nil {
		span.Fail(r.Fault.Reason)
	} else if len(r.Events) == 0 {
		span.Text(outcomeAttribute, "ignored")
	}
	for i := range r.Events {
		r.Events[i].Trace = span.Parent()
	}
	if t.records == nil {
		t.records = map[event.Position]*tracing.Span{}
	}
	t.records[r.Position] = span
}

const outcomeAttribute = "tillwire.outcome"

// endTrace says what the transaction made of each traced record. One with several events gets the last one's outcome.
func (s *session) endTrace(t *batchTrace, result engine.Result, committed bool) {
	if t.records == nil {
		return
	}
	defer t.End()
	if !committed {
		const reason = "not_committed"
		t.Fail(reason)
		for _, span := range t.records {
			span.Fail(reason)
		}
		return
	}
	for _, entry := range result.Entries {
		if span := t.records[*entry.Position]; span != nil {
			span.Text(outcomeAttribute, string(entry.Outcome))
			if o := result.OrderOf(entry); o != nil {
				span.Text(tracing.Order, o.ID)
			}
			span.Log(s.Log).Debug("event processed", "endpoint", entry.Endpoint, "outcome", entry.Outcome,
				"partition", entry.Position.Partition, "offset", entry.Position.Offset)
		}
	}
	for _, over := range result.OverLimit {
		t.records[*over.Position].Fail(decode.Unreadable)
	}
}
