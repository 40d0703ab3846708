package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/tracing"
)

var (
	errBroker = errors.New("the broker is unavailable")
	errNoAck  = errors.New("it did not acknowledge in time")
)

// A Publisher seals records for the raw topic, and waits for the broker on behalf of requests.
type Publisher struct {
	producer  *kgo.Client
	topic     string
	keys      *record.Keyring
	timeout   time.Duration
	log       *slog.Logger
	sometimes rate.Sometimes
}

// NewPublisher returns a publisher that waits for each acknowledgement up to the timeout.
func NewPublisher(producer *kgo.Client, topic string, keys *record.Keyring, timeout time.Duration, log *slog.Logger) *Publisher {
	return &Publisher{producer: producer, topic: topic, keys: keys, timeout: timeout, log: log, sometimes: rate.Sometimes{Interval: outageLogInterval}}
}

// Publish returns nil once the broker has acknowledged the record. After an error the record may be in the
// log all the same, and the producer may still hold its bytes.
func (p *Publisher) Publish(ctx context.Context, key string, r record.Record) error {
	return p.publishAll(ctx, []keyed{{key, r}})
}

// A keyed is a record with the key that picks its partition.
type keyed struct {
	key    string
	record record.Record
}

// publishAll is [Publisher.Publish] for several records, within one timeout.
func (p *Publisher) publishAll(ctx context.Context, records []keyed) error {
	span := tracing.From(ctx).Child(tracing.Producer, "send payments.raw")
	defer span.End()
	span.Topic(p.topic)
	// Records share a batch, and one's context would fail them all. The timer is ours because the client's
	// timeouts do not cover a record that is already on the wire.
	acked := make(chan error, len(records))
	for _, r := range records {
		if r.record.Kind == record.Webhook { // a local event is applied already, so its copy leads to nothing
			r.record.Trace = span.Parent()
		}
		p.producer.TryProduce(context.WithoutCancel(ctx), p.keys.Seal(p.topic, r.key, r.record), func(_ *kgo.Record, err error) { acked <- err })
	}
	timer := time.NewTimer(p.timeout)
	defer timer.Stop()
	for range records {
		err := errNoAck
		select {
		case err = <-acked:
		case <-timer.C:
		case <-ctx.Done():
		}
		if err != nil {
			span.Fail(string(record.BrokerUnavailable))
			return p.outcome(ctx, err)
		}
	}
	return nil
}

// Copy publishes a local event ahead of the outbox.
func (p *Publisher) Copy(ctx context.Context, message event.Message) error {
	return p.Publish(ctx, message.Key, record.LocalCopy(message))
}

// Ping reports whether a broker answers.
func (p *Publisher) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return p.outcome(ctx, p.producer.Ping(ctx))
}

func (p *Publisher) outcome(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	p.sometimes.Do(func() {
		tracing.From(ctx).Log(p.log).Error("cannot publish", "topic", p.topic, "error", err)
		if errors.Is(err, kerr.UnknownTopicID) { // the topic was deleted and made again
			p.producer.PurgeTopicsFromProducing(p.topic)
		}
	})
	return fmt.Errorf("%w: %w", errBroker, err)
}
