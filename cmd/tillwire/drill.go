package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/processor/consumer"
	"github.com/tillwire/tillwire/pkg/admin"
)

type drillCommand struct{}

type drillReport struct {
	CaughtUp    bool         `json:"caught_up"`
	Records     int64        `json:"records"`
	Unpublished int64        `json:"unpublished"`
	OpenReviews int64        `json:"open_reviews"`
	Stopped     []admin.Stop `json:"stopped"`
}

// Run catches a copy of the database up as a processor would, but with no group, no relay and no reconciler.
func (*drillCommand) Run(ctx context.Context, s *session) error {
	topic, err := s.openTopic(ctx)
	if err != nil {
		return err
	}
	defer topic.cluster.Close()
	in, err := s.openInstallation(ctx, topic.cluster)
	if err != nil {
		return err
	}
	db := in.Store
	defer db.Close()
	if err := in.VerifyCopy(ctx); err != nil {
		return err
	}
	if _, err := db.Migrate(ctx); err != nil {
		return err
	}

	eng, registry := engine.New(db, topic.config.Policy()), prometheus.NewRegistry()
	watcher := recovery.Watcher{Cluster: topic.cluster, Store: db, Keys: topic.decoder.Keys, ConfigID: topic.config.ReadingID(app.Version()), Log: s.log()}
	records, err := consumer.New(consumer.Options{
		Cluster: topic.cluster, Store: db, Engine: eng, Recovery: watcher, Decoder: topic.decoder, BatchSize: topic.config.Processor.BatchSize,
		Metrics: metrics.New(registry, topic.decoder.Endpoints), Registry: registry, Log: s.log(),
	}).RunAlone(ctx)
	if err != nil {
		return err
	}
	if err := watcher.Finish(ctx, eng); err != nil {
		return err
	}

	progress, err := db.Progress(ctx)
	if err != nil {
		return err
	}
	report := drillReport{Records: records, Unpublished: progress.Outbox.Count, OpenReviews: progress.AllReviews().Count, Stopped: []admin.Stop{}}
	for _, at := range progress.Stopped() {
		report.Stopped = append(report.Stopped, admin.Stop{Partition: at.Partition, Offset: at.Next, Reason: at.Stop.Reason, Detail: at.Stop.Detail})
	}
	report.CaughtUp = !progress.CatchingUp() && len(report.Stopped) == 0
	if err := show(s, report, printDrill); err != nil || report.CaughtUp {
		return err
	}
	return errors.New("the copy did not catch up, so a restore of this backup would need an operator")
}

func printDrill(out io.Writer, report drillReport) {
	printTable(out,
		[]string{"Records read", number(report.Records)},
		[]string{"Messages left unpublished", number(report.Unpublished)},
		[]string{"Open reviews", number(report.OpenReviews)},
	)
	stopLayout.printSection(out, report.Stopped)
	if report.CaughtUp {
		fmt.Fprintln(out, "\nThe copy has caught up. Nothing was written to Kafka.")
	}
}
