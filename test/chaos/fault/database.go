package fault

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/test/chaos/site"
)

// LoseCommits leaves processors not knowing that their transactions took effect.
var LoseCommits = Fault{"lose the answers to processors' commits", loseProcessorsCommits}

var databaseFaults = []Fault{
	{"crash PostgreSQL", crashPostgres},
	{"pause PostgreSQL", pausePostgres},
	{"cut off the database", func(ctx context.Context, t *turn) error {
		t.Target = "all services"
		return t.cut(ctx, 0, 3*time.Second, databaseLinks(t.site.AllServices())...)
	}},
	{"slow the database", func(ctx context.Context, t *turn) error {
		t.Target = "all services"
		return t.slow(ctx, databaseLinks(t.site.AllServices())...)
	}},
	{"silence a processor's database", func(ctx context.Context, t *turn) error { return t.silence(ctx, t.pick(t.site.Processors).Database) }},
	LoseCommits,
	{"lose the answers to ingests' commits", loseIngestsCommits},
}

func databaseLinks(services []*site.Service) (links []*site.Link) {
	for _, service := range services {
		links = append(links, service.Database)
	}
	return links
}

func crashPostgres(ctx context.Context, t *turn) error {
	t.Target = "all its processes"
	if err := t.site.Postgres.Crash(ctx); err != nil {
		return err
	}
	t.hold(ctx, 0, 2*time.Second)
	return t.site.StartDatabase(ctx)
}

func pausePostgres(ctx context.Context, t *turn) error {
	t.Target = "all its processes"
	resume, err := t.site.Postgres.Pause(ctx)
	if err != nil {
		return err
	}
	defer resume()
	t.hold(ctx, time.Second, 6*time.Second)
	return nil
}

// holdThroughABatch is hold, and goes on until a consumer has committed. It returns how many records were applied.
func (t *turn) holdThroughABatch(ctx context.Context, least, most time.Duration) (int64, error) {
	before, err := t.site.Applied(ctx)
	if err != nil {
		return 0, err
	}
	t.hold(ctx, least, most)
	var after int64
	err = t.site.Poll.Until(ctx, "a consumer commits", func() (err error) {
		if after, err = t.site.Applied(ctx); err == nil && after == before {
			return errors.New("no record was applied")
		}
		return err
	})
	return after - before, err
}

func loseProcessorsCommits(ctx context.Context, t *turn) error {
	links := databaseLinks(t.site.Processors)
	defer impose(site.Condition{LosesCommits: true}, links...)()
	// A consumer that has yet to claim its partitions cannot while this lasts, so a batch may never come.
	patience, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := t.holdThroughABatch(patience, 0, time.Second); err != nil && patience.Err() == nil {
		return err
	}
	return t.awaitLostCommit(ctx, links)
}

func loseIngestsCommits(ctx context.Context, t *turn) error {
	links := databaseLinks(t.site.Ingests)
	defer impose(site.Condition{LosesCommits: true}, links...)()
	t.hold(ctx, time.Second, 3*time.Second)
	return t.awaitLostCommit(ctx, links)
}

// awaitLostCommit keeps a fault that has had no effect from being counted.
func (t *turn) awaitLostCommit(ctx context.Context, links []*site.Link) error {
	return t.site.Poll.Until(ctx, "a commit's answer is lost", func() error {
		var lost int64
		for _, link := range links {
			lost += link.LostCommits.Swap(0)
		}
		if t.Target = fmt.Sprint(lost, " answers"); lost == 0 {
			return errors.New("no commit has passed")
		}
		return nil
	})
}
