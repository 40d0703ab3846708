package api

import (
	"context"

	"github.com/tillwire/tillwire/internal/processor/consumer"
	"github.com/tillwire/tillwire/internal/processor/health"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

func (a *API) listRejections(ctx context.Context, in *Paging) (*response[admin.List[admin.Rejection]], error) {
	return list(*in,
		func(page store.Page) ([]store.Rejection, error) { return a.Store.Rejections(ctx, page) },
		func(r store.Rejection) (admin.Rejection, cursor) { return rejectionView(r), cursor{r.LastAt, r.ID} })
}

// getStatus asks the broker first. Then a backlog and an outbox of 0 mean that all that was acknowledged
// before the call is applied and published.
func (a *API) getStatus(ctx context.Context, _ *struct{}) (*response[admin.Status], error) {
	log, err := a.Cluster.RawLog(ctx)
	if err != nil {
		return nil, err
	}
	progress, err := a.Store.Progress(ctx)
	if err != nil {
		return nil, err
	}

	status := admin.Status{Backlog: health.MeasureBacklog(log, progress).Size, CatchingUp: progress.CatchingUp(), Outbox: progress.Outbox.Count, Stopped: []admin.Stop{}}
	for _, queue := range progress.Reviews {
		status.OpenReviews += queue.Count
	}
	for _, at := range progress.Stopped() {
		status.Stopped = append(status.Stopped, admin.Stop{Partition: at.Partition, Offset: at.Next, Reason: at.Stop.Reason, Detail: at.Stop.Detail})
	}
	return &response[admin.Status]{status}, nil
}

type resumeInput struct {
	Partition int32 `path:"partition"`
	Offset    int64 `path:"offset" doc:"Where the partition was seen to be stopped"`
}

func (a *API) resumePartition(ctx context.Context, in *resumeInput) (*response[admin.Resumption], error) {
	done, err := consumer.Resume(ctx, a.Cluster, a.Store, in.Partition, in.Offset)
	if err != nil {
		return nil, err
	}
	a.Log.Warn("an operator resumed a partition", "partition", in.Partition, "offset", in.Offset, "reason", done.Stop.Reason)
	return &response[admin.Resumption]{admin.Resumption{
		Stop: admin.Stop{Partition: in.Partition, Offset: in.Offset, Reason: done.Stop.Reason, Detail: done.Stop.Detail},
		Lost: done.Lost, Since: done.Since,
	}}, nil
}
