package ops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

// ErrNotStopped means that the partition is running, or is not stopped at the offset that the operator saw.
var ErrNotStopped = errors.New("the partition is not stopped at that offset")

// clockMargin allows for the delay between a webhook's receipt and its record's timestamp, and for clock skew.
const clockMargin = time.Minute

// A Resumption describes the records that an operator skipped to resume a partition.
type Resumption struct {
	Stop store.Stop
	// Lost says that records are gone. Otherwise they are only quarantined, and can be replayed.
	Lost bool
	// Since is the earliest time at which they can have arrived, or the zero time if that is unknown.
	Since time.Time
}

// Resume resumes a stopped partition. Its worker sees the changed row within about a second.
//
// If a record caused the stop, every record that is in the partition now and has the same fault will be quarantined.
// Otherwise a lost seal key would take one command for each of its records.
func (s Service) Resume(ctx context.Context, partition int32, offset int64) (Resumption, error) {
	if partition == store.CatchUpPartition {
		return s.resumeCatchUp(ctx)
	}
	offsets, err := s.Store.Offsets(ctx)
	if err != nil {
		return Resumption{}, err
	}
	at := slices.IndexFunc(offsets, func(o store.Offset) bool { return o.Partition == partition && o.Next == offset && o.Stop.Reason != "" })
	if at < 0 {
		return Resumption{}, ErrNotStopped
	}
	log, err := s.Cluster.RawLog(ctx)
	if err != nil {
		return Resumption{}, err
	}

	from, span := offsets[at], log.Partitions[partition]
	resumption := Resumption{Stop: from.Stop, Lost: from.Stop.LostRecords()}
	to := from
	if resumption.Lost {
		// Retention may have moved the start again since the stop.
		to = store.Offset{TopicID: log.TopicID, Next: max(from.Stop.Resume, span.Start), LeaderEpoch: -1, CatchUpTo: min(from.CatchUpTo, span.End)}
	} else {
		maps.DeleteFunc(to.Waivers, func(_ string, until int64) bool { return until <= from.Next })
		to.Waivers[from.Stop.Cause()] = span.End
	}
	err = s.Store.ResumePartition(ctx, from, to)
	if errors.Is(err, store.ErrFenced) {
		return Resumption{}, ErrNotStopped
	} else if err != nil {
		return Resumption{}, err
	}
	s.Log.Warn("an operator resumed a partition", "partition", partition, "offset", offset, "reason", from.Stop.Reason)
	if !from.LastAt.IsZero() {
		resumption.Since = from.LastAt.Add(-clockMargin).UTC().Truncate(time.Second)
	}
	return resumption, nil
}

// resumeCatchUp lets a catch-up go on with as much of the status topic as it can read.
func (s Service) resumeCatchUp(ctx context.Context) (Resumption, error) {
	from, err := s.Store.StatusTopic(ctx)
	if err != nil {
		return Resumption{}, err
	}
	if from.Stop.Reason == "" {
		return Resumption{}, ErrNotStopped
	}
	to := from
	to.Incomplete, to.Stop = true, store.Stop{}
	err = s.Store.SaveStatusTopic(ctx, from, to)
	if errors.Is(err, store.ErrFenced) {
		return Resumption{}, ErrNotStopped
	} else if err != nil {
		return Resumption{}, err
	}
	s.Log.Warn("an operator resumed the catch-up", "reason", from.Stop.Reason)
	return Resumption{Stop: from.Stop}, nil
}
