package consumer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// ErrNotStopped refuses to resume a partition that does not stand where the operator saw it stopped.
var ErrNotStopped = errors.New("the partition is not stopped at that offset")

// Records are written a moment after their receipt, and by several hosts.
const clockMargin = time.Minute

// A Resumption is what an operator gave up to let a partition go on.
type Resumption struct {
	Stop store.Stop
	// Lost says that records are gone. Otherwise they are only quarantined, and can be replayed.
	Lost bool
	// Since is when the first of them can have arrived, or the zero time if that is unknown.
	Since time.Time
}

// Resume lets a stopped partition go on. Its consumer sees the changed row within a second or so.
//
// A stop by a record is waived for all records with the same fault that the partition holds now. A seal
// key that is lost for good would otherwise take one command for each.
func Resume(ctx context.Context, cluster *kafka.Cluster, db *store.Store, partition int32, offset int64) (Resumption, error) {
	offsets, err := db.Offsets(ctx)
	if err != nil {
		return Resumption{}, err
	}
	at := slices.IndexFunc(offsets, func(o store.Offset) bool { return o.Partition == partition && o.Next == offset && o.Stop.Reason != "" })
	if at < 0 {
		return Resumption{}, ErrNotStopped
	}
	log, err := cluster.RawLog(ctx)
	if err != nil {
		return Resumption{}, err
	}

	from, span := offsets[at], log.Partitions[partition]
	resumption := Resumption{Stop: from.Stop, Lost: slices.Contains([]string{Gap, Truncated, TopicRecreated}, from.Stop.Reason)}
	to := from
	if resumption.Lost {
		// Retention may have moved the start again since the stop.
		to = store.Offset{TopicID: log.TopicID, Next: max(from.Stop.Resume, span.Start), LeaderEpoch: -1, CatchUpTo: min(from.CatchUpTo, span.End)}
	} else {
		to.Waiver = store.Waiver{Reason: from.Stop.Reason, Subject: from.Stop.Subject, Detail: from.Stop.Detail, To: span.End}
	}
	lastAt, err := db.ResumePartition(ctx, from, to)
	if errors.Is(err, store.ErrFenced) {
		return Resumption{}, ErrNotStopped
	}
	if !lastAt.IsZero() {
		resumption.Since = lastAt.Add(-clockMargin).UTC().Truncate(time.Second)
	}
	return resumption, err
}
