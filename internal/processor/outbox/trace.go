package outbox

import (
	"slices"

	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

// A passTrace is the spans of one pass.
type passTrace struct {
	tracing.Batch
	rows map[int64]*tracing.Span // nil unless one is traced
}

// start starts a row's span, and returns the parent for its record.
func (t *passTrace) start(row store.OutboxRow, topic string) (parent string) {
	span := t.Continue(row.Trace, tracing.Producer, "send orders.status")
	if span == nil {
		return ""
	}
	span.Topic(topic)
	span.Text(tracing.Order, row.Key)
	if t.rows == nil {
		t.rows = map[int64]*tracing.Span{}
	}
	t.rows[row.ID] = span
	return span.Parent()
}

// end fails the spans of the rows that stay in the outbox.
func (t *passTrace) end(relayed store.Relayed) {
	if t.rows == nil {
		return
	}
	defer t.End()
	const reason = "not_published"
	if len(relayed.Published) < t.Size {
		t.Fail(reason)
	}
	for id, span := range t.rows {
		if !slices.Contains(relayed.Published, id) {
			span.Fail(reason)
		}
	}
	for _, m := range relayed.Parked {
		t.rows[m.ID].Fail(m.Reason)
	}
}
