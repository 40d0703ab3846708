// Package feed serves the status topic to callers that would rather pull. A cursor holds all of a caller's state, so
// any processor can answer any request.
package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

const (
	// MaxWait is the longest that an empty answer is held back.
	MaxWait = 30 * time.Second
	// MaxWaiting is how many long polls one process holds. They use no database connection.
	MaxWaiting = 200
	// Only a read takes memory, and a new event wakes all long polls at once.
	maxReading  = 4
	readTimeout = 10 * time.Second
)

// The errors that a caller can act on, besides [ErrBadCursor] and [kafka.ErrReadDenied].
var (
	ErrGone = errors.New("events after this cursor are gone")
	ErrBusy = fmt.Errorf("this processor already holds %d long polls; try again, or without wait", MaxWaiting)
)

// A Feed is safe for concurrent use.
type Feed struct {
	cluster          *kafka.Cluster
	keys             *record.Keyring
	refused          prometheus.Counter
	log              *slog.Logger
	waiting, reading *semaphore.Weighted
	open             context.Context
	// Close ends the long polls with empty answers, so that they do not hold up a shutdown.
	Close context.CancelFunc
}

// New returns a feed of the cluster's status topic.
func New(cluster *kafka.Cluster, keys *record.Keyring, registry prometheus.Registerer, log *slog.Logger) *Feed {
	f := &Feed{cluster: cluster, keys: keys, log: log, waiting: semaphore.NewWeighted(MaxWaiting), reading: semaphore.NewWeighted(maxReading)}
	f.refused = promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "tillwire_feed_refused_records_total", Help: "Times that the feed left a record out for its missing or wrong seal.",
	})
	f.open, f.Close = context.WithCancel(context.Background())
	return f
}

// A Page is some events as they were published, and the cursor after them.
type Page struct {
	Events []json.RawMessage
	Next   string
}

// Read returns up to limit events after a cursor, or from the start for an empty one. If there are none, it waits for some.
func (f *Feed) Read(ctx context.Context, cursor string, limit int, wait time.Duration) (Page, error) {
	from, err := decodeCursor(cursor)
	if err != nil {
		return Page{}, err
	}
	events, from, err := f.read(ctx, from, limit)
	if err == nil && len(events) == 0 && wait > 0 {
		events, from, err = f.await(ctx, from, limit, wait)
	}
	if gap, ok := errors.AsType[*kafka.GapError](err); ok {
		err = fmt.Errorf("%w: %s. Start again without a cursor, and compare your orders with GET /v1/orders", ErrGone, gap.Cause)
	}
	return Page{events, encodeCursor(from)}, err
}

func (f *Feed) await(ctx context.Context, from kafka.Cursor, limit int, wait time.Duration) (events []json.RawMessage, _ kafka.Cursor, err error) {
	if !f.waiting.TryAcquire(1) {
		return nil, from, ErrBusy
	}
	defer f.waiting.Release(1)
	waitCtx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	defer context.AfterFunc(f.open, cancel)()
	for err == nil && len(events) == 0 {
		if f.cluster.AwaitStatus(waitCtx, from); waitCtx.Err() != nil {
			return nil, from, nil
		}
		events, from, err = f.read(ctx, from, limit)
	}
	return events, from, err
}

// read returns no events only at the topic's end.
func (f *Feed) read(ctx context.Context, from kafka.Cursor, limit int) (events []json.RawMessage, _ kafka.Cursor, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if err := f.reading.Acquire(ctx, 1); err != nil {
		return nil, from, err
	}
	defer f.reading.Release(1)
	if from.Positions == nil {
		log, err := f.cluster.StatusLog(ctx)
		if err != nil {
			return nil, from, err
		}
		from = log.Start()
	}
	for {
		records, next, err := f.cluster.StatusAfter(ctx, from, limit)
		for _, read := range records {
			if f.passes(read) {
				events = append(events, append(json.RawMessage{}, read.Value...)) // a copy, or a slow caller would keep the fetches in memory
			}
		}
		if from = next; len(events) > 0 || len(records) == 0 {
			return events, from, err
		}
	}
}

func (f *Feed) passes(read *kgo.Record) bool {
	e, err := orderstatus.Parse(read.Value)
	if err != nil {
		f.log.Error("a record of the status topic is no status event, and is left out of the feed", "partition", read.Partition, "offset", read.Offset)
		return false
	}
	verdict := CheckSeal(f.keys, read, e.Data.Ship)
	if verdict == Refused {
		f.refused.Inc()
		f.log.Error("a record of the status topic has a missing or wrong seal, and is left out of the feed", "partition", read.Partition, "offset", read.Offset)
	} else if verdict == UnknownKey && e.Data.Ship {
		f.log.Warn("an event that ships is sealed under an unknown key, and is served unchecked", "partition", read.Partition, "offset", read.Offset)
	}
	return verdict != Refused
}
