package fault

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/site"
)

// LoseCommits leaves processors not knowing that their transactions took effect.
var LoseCommits = Fault{"lose the answers to processors' commits", func(ctx context.Context, t *turn) error {
	return t.loseCommits(ctx, t.site.Processors)
}}

var databaseFaults = Lane{
	{"crash PostgreSQL", crashPostgres},
	{"pause PostgreSQL", pausePostgres},
	{"restore an earlier backup", restore},
	{"cut off the database", func(ctx context.Context, t *turn) error {
		t.Target = "all services"
		return t.cut(ctx, 0, 3*time.Second, databaseLinks(t.site.Services())...)
	}},
	{"slow the database", func(ctx context.Context, t *turn) error {
		t.Target = "all services"
		return t.slow(ctx, databaseLinks(t.site.Services())...)
	}},
	{"silence a processor's database", func(ctx context.Context, t *turn) error { return t.silence(ctx, t.pick(t.site.Processors).Database) }},
	LoseCommits,
	{"lose the answers to ingests' commits", func(ctx context.Context, t *turn) error { return t.loseCommits(ctx, t.site.Ingests) }},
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
	return t.site.StartPostgres(ctx)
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

// restore swaps the database under the running services for a backup that lacks some of their commits.
func restore(ctx context.Context, t *turn) error {
	s, backup := t.site, t.site.PostgresDir+"-restored"
	t.Restore = &check.Restore{BackupAt: time.Now()}
	if err := s.Postgres.BackUp(ctx, backup); err != nil {
		return err
	}
	backedUp, err := s.Applied(ctx)
	if err != nil {
		return err
	}
	t.hold(ctx, 2*time.Second, 5*time.Second)
	if err := site.Await(ctx, func() error {
		applied, err := s.Applied(ctx)
		if t.Target = fmt.Sprint(applied-backedUp, " records back"); applied <= backedUp {
			return errors.Join(err, errors.New("nothing was applied after the backup"))
		}
		return nil
	}); err != nil {
		return err
	}
	s.Postgres.End(syscall.SIGQUIT)
	s.PostgresDir, t.Restore.RestoredAt = backup, time.Now()
	return s.StartPostgres(ctx)
}

// loseCommits goes on until it has had an effect.
func (t *turn) loseCommits(ctx context.Context, services []*site.Service) error {
	links := databaseLinks(services)
	defer impose(site.Condition{LosesCommits: true}, links...)()
	t.hold(ctx, time.Second, 3*time.Second)
	return site.Await(ctx, func() error {
		var lost int64
		for _, link := range links {
			lost += link.LostCommits.Swap(0)
		}
		if t.Target = fmt.Sprint(lost, " lost"); lost == 0 {
			return errors.New("nothing has committed")
		}
		return nil
	})
}
