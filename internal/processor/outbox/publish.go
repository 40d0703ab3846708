package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/store"
)

const (
	// No request starts later than this into a pass, so that its transaction ends in time. The rest wait for the next.
	sendWindow = 3 * time.Second
	// The producer refuses an oversized record and goes on with the next, which may be of the same order. So a status
	// event above this size is sent alone.
	largeRecordBytes = 16 << 10
)

// refusals names the broker's errors that are about a record. Any other is about the topic or the cluster.
var refusals = map[error]string{
	kerr.MessageTooLarge:    "message_too_large",
	kerr.RecordListTooLarge: "message_too_large",
	kerr.InvalidRecord:      "invalid_record",
	kerr.CorruptMessage:     "invalid_record",
}

func refusalOf(err error) (reason string) {
	for refusal, reason := range refusals {
		if errors.Is(err, refusal) {
			return reason
		}
	}
	return ""
}

// An outgoing is a row of the outbox with its record.
type outgoing struct {
	store.OutboxRow
	record *kgo.Record
}

func (o outgoing) size() int {
	size := len(o.record.Key) + len(o.record.Value)
	for _, header := range o.record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	return size
}

// A publication sends one batch of the outbox, and notes what became of each message.
type publication struct {
	store.Relayed
	producer *kgo.Client
	deadline time.Time
	held     map[string]bool // the orders of the status events that it has parked
}

func (p *publication) sendAll(ctx context.Context, messages []outgoing) error {
	for len(messages) > 0 {
		count := slices.IndexFunc(messages, func(m outgoing) bool { return !m.Local && m.size() > largeRecordBytes })
		if count < 0 {
			count = len(messages)
		}
		count = max(count, 1)
		if err := p.send(ctx, messages[:count]); err != nil {
			return err
		}
		messages = messages[count:]
	}
	return nil
}

// send parks a message only if the broker refuses it alone. A broker refuses a whole record batch for one record, so
// what it has refused is sent again in halves.
func (p *publication) send(ctx context.Context, messages []outgoing) error {
	messages = slices.DeleteFunc(slices.Clone(messages), func(m outgoing) bool { return p.held[m.Key] })
	if len(messages) == 0 || time.Now().After(p.deadline) {
		return nil
	}
	failures := p.produce(ctx, messages)
	var again []outgoing
	var topicErr error
	failedKeys := map[string]bool{}
	for i, m := range messages {
		if failures[i] == nil && !failedKeys[m.Key] {
			p.Published = append(p.Published, m.ID)
			continue
		}
		again, failedKeys[m.Key] = append(again, m), true
		if failures[i] != nil && refusalOf(failures[i]) == "" {
			topicErr = failures[i]
		}
	}
	switch {
	case topicErr != nil:
		return fmt.Errorf("publish: %w", topicErr)
	case len(again) == 0:
		return nil
	case len(messages) == 1:
		p.park(messages[0], refusalOf(failures[0]))
		return nil
	}
	half := len(again) / 2
	if err := p.send(ctx, again[:half]); err != nil {
		return err
	}
	return p.send(ctx, again[half:])
}

// produce returns each message's error. It sends copies, since the producer writes to the records that it is given.
func (p *publication) produce(ctx context.Context, messages []outgoing) []error {
	records, places := make([]*kgo.Record, len(messages)), make(map[*kgo.Record]int, len(messages))
	for i, m := range messages {
		records[i] = new(*m.record)
		places[records[i]] = i
	}
	failures := make([]error, len(messages))
	for _, result := range p.producer.ProduceSync(ctx, records...) {
		failures[places[result.Record]] = result.Err
	}
	return failures
}

func (p *publication) park(m outgoing, reason string) {
	p.Parked = append(p.Parked, store.ParkedMessage{
		ID: m.ID, Key: m.Key, Reason: reason,
		Detail: fmt.Sprintf("%s refuses a message of %d bytes for %q", m.record.Topic, m.size(), m.Key),
	})
	if !m.Local {
		p.held[m.Key] = true
	}
}
