// Package ops holds the operator's actions that the admin API and the console share: resolve, attach, resume and
// status. Those two only parse a request, call one of these, and present the result.
package ops

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/processor/health"
	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// A Service runs the actions. The API and the console embed it, and use its fields for their plain reads.
type Service struct {
	Store      *store.Store
	Engine     *engine.Engine
	Cluster    *kafka.Cluster
	Endpoints  endpoint.Set
	Reconciler *reconcile.Reconciler
	Delivery   *delivery.Service
	Log        *slog.Logger
}

// A Status is the work that waits, in the database and in Kafka.
type Status struct {
	store.Progress
	Backlog  health.Backlog
	KafkaErr error // why the backlog is unknown, or nil

	StatusTopicMissing bool
	Unattached         store.Unattached
}

// Status reads Kafka's end offsets before the database's progress. In that order, an empty backlog and an empty
// outbox prove that every webhook acknowledged before the call is applied and published, but for what is
// quarantined or parked.
func (s Service) Status(ctx context.Context, kafkaTimeout time.Duration) (Status, error) {
	kafkaCtx, cancel := context.WithTimeout(ctx, kafkaTimeout)
	defer cancel()
	log, kafkaErr := s.Cluster.RawLog(kafkaCtx)
	missing := kafkaErr == nil && s.Cluster.IsMissing(kafkaCtx, s.Cluster.Status)
	progress, err := s.Store.Progress(ctx)
	if err != nil {
		return Status{}, err
	}
	unattached, err := s.Store.Unattached(ctx)
	return Status{progress, health.MeasureBacklog(log, progress), kafkaErr, missing, unattached}, err
}

// UnattachedCause says, in sentences, why a source's payments are likely to name no order.
func UnattachedCause(source store.UnattachedSource) string {
	if len(source.Keys) == 0 {
		return fmt.Sprintf("Those of %s carry no key that could hold an order's id. Check that your checkout sets one, "+
			"and that the endpoint gets the event that has it.", source.Source)
	}
	quoted := make([]string, len(source.Keys))
	for i, key := range source.Keys {
		quoted[i] = strconv.Quote(key)
	}
	return fmt.Sprintf("Those of %s carry %s. If that is where the order's id is, correct the endpoint's order_id_key or mapping.",
		source.Source, strings.Join(quoted, ", "))
}
