package fault

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/test/chaos/load"
	"github.com/tillwire/tillwire/test/chaos/site"
)

var repairFaults = []Fault{
	{"restore an earlier backup", restore},
	{"restore under another config", restoreUnderAnotherConfig},
	{"fail over to a standby", failOver},
	{"reprocess", func(ctx context.Context, t *turn) error { return t.reprocess(ctx, load.Misread, false) }},
	{"kill a reprocess midway", func(ctx context.Context, t *turn) error { return t.reprocess(ctx, load.AlsoMisread, true) }},
	{"poison two records", poison},
	{"truncate a log", truncateLog},
	{"delete the status topic", deleteStatusTopic},
}

const (
	// Enough for a reprocess to need several transactions.
	misreadStories = 450
	commandTimeout = 2 * time.Minute
)

// reprocess follows the runbook for a bad deploy, for an endpoint whose mapping was wrong from the start.
func (t *turn) reprocess(ctx context.Context, endpoint string, killed bool) error {
	s := t.site
	t.Target = fmt.Sprint(misreadStories, " orders")
	since := time.Now()
	if err := t.load.PlayMisread(ctx, t.random, endpoint, misreadStories); err != nil {
		return err
	}
	replay := []string{"replay", "--reprocess", "--endpoint", endpoint,
		"--since", since.Format(time.RFC3339), "--until", time.Now().Add(time.Second).Format(time.RFC3339)}
	if err := s.AwaitApplied(ctx); err != nil {
		return err
	}
	defer t.take(Services)()
	if err := t.deploy(ctx, load.CorrectMapping(s.Config, endpoint)); err != nil {
		return err
	}
	if killed {
		if err := t.killAtFirstCommit(ctx, replay); err != nil {
			return err
		}
		counts, err := site.Query[[]int](ctx, s, fmt.Sprintf(
			`SELECT ARRAY[count(*) FILTER (WHERE starts_with(event_id, '%s')), count(*)] FROM events WHERE endpoint = '%s'`, load.EventIDPrefix, endpoint))
		if err != nil {
			return err
		}
		t.Target = fmt.Sprintf("after %d of %d events", counts[0], counts[1])
		if counts[0] == 0 || counts[0] == counts[1] {
			return errors.New("that is not midway")
		}
	}
	return t.operate(ctx, replay...)
}

// deploy restarts the processors with another config. Ingest gets it at its next start: it does not read events.
func (t *turn) deploy(ctx context.Context, config string) error {
	if err := t.site.Configure(config); err != nil {
		return err
	}
	return restartInTurn(ctx, t.site.Processors)
}

// operate runs a tillwire command as an operator's step, and again if another fault makes it fail. The caller has
// taken the services, whose config and seal keys it uses.
func (t *turn) operate(ctx context.Context, arguments ...string) error {
	t.Steps = append(t.Steps, strings.Join(arguments[:2], " "))
	return t.site.Poll.Until(ctx, "tillwire "+arguments[0]+" succeeds", func() error {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		return t.tool(ctx, arguments)
	})
}

func (t *turn) tool(ctx context.Context, arguments []string) error {
	command, err := t.site.Tool(ctx, arguments...)
	if err != nil {
		return err
	}
	_, err = command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("%w: %s", err, failed.Stderr)
	}
	return err
}

// killAtFirstCommit sends a command SIGKILL while it waits to hear that its first writes have committed.
func (t *turn) killAtFirstCommit(ctx context.Context, arguments []string) error {
	link := t.site.ToolDatabase
	defer impose(site.Condition{HangsAtCommit: true}, link)()
	return t.site.Poll.Until(ctx, "tillwire "+arguments[0]+" commits", func() error {
		ctx, kill := context.WithTimeout(ctx, commandTimeout)
		defer kill()
		committed := func() error { return poll.Require(link.LostCommits.Load() > 0, "it has committed nothing") }
		go func() {
			defer kill()
			_ = t.site.Poll.Until(ctx, "it commits", committed) // the outcome is read again below
		}()
		failure := t.tool(ctx, arguments)
		if err := committed(); err != nil {
			return errors.Join(err, failure)
		}
		return nil
	})
}

// poison sends a webhook that cannot be read, and one that the database refuses. The records behind them must be
// applied. The second is replayed once the database takes it.
func poison(ctx context.Context, t *turn) error {
	s := t.site
	t.Target = "an unreadable one, and one that a trigger refuses"
	if err := t.alterDatabase(ctx, `
		CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused'; END $$;
		CREATE OR REPLACE TRIGGER refuse BEFORE INSERT ON events FOR EACH ROW WHEN (NEW.subject = 'pay_poison_0') EXECUTE FUNCTION refuse()`); err != nil {
		return err
	}
	if err := errors.Join(t.load.SendUnreadable(ctx), t.load.PayOrder(ctx, t.random, "poison")); err != nil {
		return err
	}
	if err := s.AwaitApplied(ctx); err != nil {
		return err
	}
	if err := s.Await(ctx, "both are quarantined", `SELECT count(*) >= 2 FROM rejections WHERE partition IS NOT NULL`); err != nil {
		return err
	}
	if err := t.alterDatabase(ctx, `DROP FUNCTION IF EXISTS refuse CASCADE`); err != nil {
		return err
	}
	defer t.take(Services)()
	return t.operate(ctx, "replay", "--quarantined")
}

// alterDatabase does not wait long for a lock, since all of the services' writes would queue behind it.
func (t *turn) alterDatabase(ctx context.Context, statements string) error {
	return t.site.Poll.Until(ctx, "the database is altered", func() error {
		conn, err := pgx.Connect(ctx, t.site.Database)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, "SET lock_timeout = '500ms';"+statements)
		return err
	})
}
