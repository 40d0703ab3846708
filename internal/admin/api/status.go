package api

import (
	"cmp"
	"context"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

func (a *API) listRejections(ctx context.Context, in *Paging) (*response[admin.List[admin.Rejection]], error) {
	return list(*in,
		func(page store.Page) ([]store.Rejection, error) { return a.Store.Rejections(ctx, page) },
		func(r store.Rejection) (admin.Rejection, cursor) { return rejectionView(r), cursor{r.LastAt, r.ID} })
}

func (a *API) getStatus(ctx context.Context, _ *struct{}) (*response[admin.Status], error) {
	status, err := a.Status(ctx, requestTimeout)
	return &response[admin.Status]{admin.Status{
		Backlog: status.Backlog.Size, CatchingUp: status.CatchingUp(), Outbox: status.Outbox.Count,
		OpenReviews: status.AllReviews().Count, Stopped: views(status.Stopped(), stopView),
		Deferred: status.Deferred.Count, Quarantined: status.Quarantined, Acknowledged: status.Acknowledged,
		Parked: status.Parked, OldestParked: views(status.OldestParked, parkedView),
		StatusTopicMissing: status.StatusTopicMissing,
		Unattached:         status.Unattached.Count, UnattachedSources: views(status.Unattached.Sources, unattachedSourceView),
	}}, cmp.Or(status.KafkaErr, err)
}

func unattachedSourceView(s store.UnattachedSource) admin.UnattachedSource {
	return admin.UnattachedSource{Source: s.Source, Keys: append([]string{}, s.Keys...), LikelyCause: ops.UnattachedCause(s)}
}

func stopView(o store.Offset) admin.Stop {
	return admin.Stop{Partition: o.Partition, Offset: o.Next, Reason: o.Stop.Reason, Detail: o.Stop.Detail}
}

func parkedView(m store.ParkedMessage) admin.ParkedMessage {
	return admin.ParkedMessage{Key: m.Key, Reason: m.Reason, Detail: m.Detail, At: m.At.UTC()}
}

func (a *API) resendParked(ctx context.Context, _ *struct{}) (*response[admin.Resent], error) {
	count, err := a.Store.Unpark(ctx)
	if count > 0 {
		a.Log.Info("an operator resent the parked messages", "messages", count, "by", callerOf(ctx).Name)
	}
	return &response[admin.Resent]{admin.Resent{Messages: count}}, err
}

type resumeInput struct {
	Partition int32 `path:"partition"`
	Offset    int64 `path:"offset" doc:"Where the partition was seen to be stopped"`
}

func (a *API) resumePartition(ctx context.Context, in *resumeInput) (*response[admin.Resumption], error) {
	done, err := a.Resume(ctx, in.Partition, in.Offset)
	stop := stopView(store.Offset{Partition: in.Partition, Next: in.Offset, Stop: done.Stop})
	return &response[admin.Resumption]{admin.Resumption{Stop: stop, Lost: done.Lost, Since: done.Since}}, err
}
