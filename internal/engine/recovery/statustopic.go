package recovery

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

const (
	eventsPerStep = 1000
	// clockMargin allows for skew between the clocks of ingests and processors.
	clockMargin = time.Minute
	// Workers wait for the comparison. One that runs out of time goes on later from where it was.
	compareTimeout = 5 * time.Second
)

// unread is the part of the status topic that the database is not known to hold.
type unread struct {
	kafka.Log
	missing string // why the topic no longer has all of that part, if it does not
}

// findUnread compares the status topic with the database's offsets in it.
func (w Watcher) findUnread(ctx context.Context, known store.StatusTopic) (unread, error) {
	log, err := w.Cluster.StatusLog(ctx)
	if err != nil {
		return unread{}, err
	}
	found, from := unread{Log: log}, known.Offsets
	if known.TopicID == "" {
		if from, found.missing, err = w.offsetsByTime(ctx, log, known.LastAt); err != nil {
			return unread{}, err
		}
	} else if !store.SameTopic(known.TopicID, log.TopicID) {
		from, found.missing = nil, w.Cluster.Status+" was deleted and created again after the backup"
	}
	for partition, span := range log.Partitions {
		switch next := from[partition]; {
		case span.Start <= next && next <= span.End:
			log.Partitions[partition] = kafka.Span{Start: next, End: span.End}
		case found.missing == "":
			found.missing = fmt.Sprintf("partition %d of %s no longer holds all that was published after the backup", partition, w.Cluster.Status)
		}
	}
	return found, nil
}

// offsetsByTime stands in for the offsets of a database that has saved none: an empty one, or an earlier version's.
func (w Watcher) offsetsByTime(ctx context.Context, log kafka.Log, lastAt time.Time) (from map[int32]int64, missing string, err error) {
	if !lastAt.IsZero() {
		if from, err = w.Cluster.StatusOffsetsSince(ctx, lastAt.Add(-clockMargin)); err != nil {
			return nil, "", err
		}
		// Only an older record proves that none of the later ones was deleted.
		maps.DeleteFunc(from, func(partition int32, offset int64) bool { return offset == log.Partitions[partition].Start })
	}
	committed, err := w.Cluster.Committed(ctx)
	for _, commit := range committed {
		if commit.FirstStatusTopic != "" && !store.SameTopic(commit.FirstStatusTopic, log.TopicID) {
			missing = w.Cluster.Status + " was deleted and created again, and this database is from before that"
		}
	}
	return from, missing, err
}

// read hands each the unread events in steps, and saves the offsets after each step. It leaves out records that are
// no status events.
func (w Watcher) read(ctx context.Context, state *store.StatusTopic, rest unread, each func([]order.Published) error) error {
	state.TopicID, state.Offsets = rest.TopicID, map[int32]int64{}
	for partition, span := range rest.Partitions {
		state.Offsets[partition] = span.Start
	}
	for _, partition := range slices.Sorted(maps.Keys(rest.Partitions)) {
		var events []order.Published
		span := rest.Partitions[partition]
		if err := w.Cluster.ReadStatus(ctx, partition, span, func(record *kgo.Record) error {
			if published, ok := w.decode(record); ok {
				events = append(events, published)
			}
			if len(events) < eventsPerStep && record.Offset < span.End-1 {
				return nil
			}
			if err := each(events); err != nil {
				return err
			}
			events, state.Offsets[partition] = nil, record.Offset+1
			return w.Store.SaveStatusTopic(ctx, *state, *state)
		}); err != nil {
			return err
		}
	}
	return nil
}

// decode treats a checkpoint that a newer version wrote as it does a missing one.
func (w Watcher) decode(record *kgo.Record) (published order.Published, ok bool) {
	e, err := orderstatus.Parse(record.Value)
	if err != nil || payment.CheckOrderID(e.Data.OrderID) != nil {
		return published, false
	}
	published = order.Published{
		OrderID: e.Data.OrderID, Currency: e.Data.Currency, Captured: e.Data.Captured, Refunded: e.Data.Refunded,
		Change: order.Change{
			ID: e.ID, Type: e.Type, From: order.Status(e.Data.PreviousStatus), To: order.Status(e.Data.Status),
			Version: e.Data.Version, Sequence: e.Data.Sequence, At: e.Time, Ship: e.Data.Ship,
		},
	}
	if checkpoint, err := format.DecodeCheckpoint(w.Keys.OpenStatus(record)); err == nil {
		published.Checkpoint = &checkpoint
	}
	return published, true
}

var errLostChange = errors.New("the status topic has a change that the database lacks")

// hasLostChanges compares the database with the status topic, once in each epoch. That shows a loss which the group's
// offsets do not: the effects of a replay, or a batch whose offsets had not reached Kafka yet.
func (w Watcher) hasLostChanges(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	state, err := w.Store.StatusTopic(ctx)
	if err != nil || state.Compared || state.Due {
		return false, err
	}
	rest, err := w.findUnread(ctx, state)
	if err == nil && rest.missing == "" {
		err = w.read(ctx, &state, rest, func(events []order.Published) error { return w.compare(ctx, events) })
	}
	switch {
	case errors.Is(err, errLostChange):
		return true, nil
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		w.Log.Warn("this Kafka user may not read the status topic, so a restore would need an operator", "topic", w.Cluster.Status)
	case errors.Is(err, store.ErrFenced), errors.Is(err, kerr.UnknownTopicOrPartition):
	case err != nil:
		return false, err
	}
	compared := state
	compared.Compared = true
	return false, ignoreFenced(w.Store.SaveStatusTopic(ctx, state, compared))
}

// compare relies on a change being committed before it is published.
func (w Watcher) compare(ctx context.Context, events []order.Published) error {
	events = slices.DeleteFunc(events, func(p order.Published) bool { return p.Checkpoint == nil })
	orders := make([]string, len(events))
	for i, p := range events {
		orders[i] = p.OrderID
	}
	sequences, err := w.Store.Sequences(ctx, orders)
	if err == nil && slices.ContainsFunc(events, func(p order.Published) bool { return p.Sequence > sequences[p.OrderID] }) {
		return errLostChange
	}
	return err
}

// saveStatusOffsets notes that the database holds all that the status topic has now. The state must be read first,
// so that a restore in between shows as another epoch.
func (w Watcher) saveStatusOffsets(ctx context.Context, state store.StatusTopic) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	log, err := w.Cluster.StatusLog(ctx)
	if errors.Is(err, kerr.UnknownTopicOrPartition) { // the outbox relay reports that
		return nil
	} else if err != nil {
		return err
	}
	if state.TopicID == log.TopicID && maps.Equal(state.Offsets, log.Ends()) {
		return nil
	}
	state.TopicID, state.Offsets = log.TopicID, log.Ends()
	return ignoreFenced(w.Store.SaveStatusTopic(ctx, state, state))
}

// ignoreFenced is for a write that another processor, or the next round, makes up for.
func ignoreFenced(err error) error {
	if errors.Is(err, store.ErrFenced) {
		return nil
	}
	return err
}
