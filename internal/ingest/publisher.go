package ingest

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"
)

var errNoAck = errors.New("the broker did not acknowledge in time")

// A Publisher waits for the broker on behalf of requests.
type Publisher struct {
	producer  *kgo.Client
	log       *slog.Logger
	sometimes rate.Sometimes // an outage fails every request, and one line in a while says as much
}

// NewPublisher returns a publisher on a producer.
func NewPublisher(producer *kgo.Client, log *slog.Logger) *Publisher {
	return &Publisher{producer: producer, log: log, sometimes: rate.Sometimes{Interval: 5 * time.Second}}
}

// Publish returns nil once the broker has acknowledged the record. After an error the record may be in the
// log all the same, and the producer may still hold its bytes.
func (p *Publisher) Publish(record *kgo.Record, deadline time.Time) error {
	// Not the request's context: records share a batch, and one sender hanging up would fail them all. The
	// timer is ours because the client's timeouts do not cover a record that is already on the wire.
	acked := make(chan error, 1)
	p.producer.TryProduce(context.Background(), record, func(_ *kgo.Record, err error) { acked <- err })
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	var err error
	select {
	case err = <-acked:
	case <-timer.C:
		err = errNoAck
	}
	if err != nil {
		p.sometimes.Do(func() {
			p.log.Error("cannot publish", "topic", record.Topic, "error", err)
			if errors.Is(err, kerr.UnknownTopicID) { // the topic was deleted and made again
				p.producer.PurgeTopicsFromProducing(record.Topic)
			}
		})
	}
	return err
}
