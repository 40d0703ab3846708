package fault

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/load"
)

const rekeyedOrders = 20

// restore swaps the database under the running services for a backup that lacks some of their commits.
func restore(ctx context.Context, t *turn) error {
	defer t.take(Database)()
	defer t.load.ExpectRestore()()
	backup, err := t.backUp(ctx)
	if err != nil {
		return err
	}
	undone, err := t.holdThroughABatch(ctx, 2*time.Second, 5*time.Second)
	if err != nil {
		return err
	}
	t.Target = fmt.Sprint(undone, " records back")
	return t.restoreFrom(ctx, backup)
}

// restoreUnderAnotherConfig has the catch-up read some payments as those of other orders.
func restoreUnderAnotherConfig(ctx context.Context, t *turn) error {
	s := t.site
	t.Target = fmt.Sprint("another order_id_key for ", rekeyedOrders, " paid orders")
	defer t.load.ExpectRestore()()
	release := t.take(Database)
	backup, err := t.backUp(ctx)
	if release(); err != nil {
		return err
	}
	if err := t.load.PayUnderOldKey(ctx, t.random, rekeyedOrders); err != nil {
		return err
	}
	if err := s.AwaitRecovered(ctx); err != nil { // so that the topic has their registrations
		return err
	}
	if err := s.AwaitPublishedOffsets(ctx); err != nil {
		return err
	}

	defer t.take(Services, Database)()
	if err := t.deploy(ctx, load.ChangeOrderKey(s.Config)); err != nil {
		return err
	}
	return t.restoreFrom(ctx, backup)
}

func (t *turn) backUp(ctx context.Context) (dir string, err error) {
	dir, t.Restore = t.site.PostgresDir+"-restored", &check.Restore{BackupAt: time.Now()}
	return dir, t.site.Postgres.BackUp(ctx, dir)
}

func (t *turn) restoreFrom(ctx context.Context, backup string) error {
	t.site.Postgres.End(syscall.SIGQUIT)
	t.site.PostgresDir, t.Restore.RestoredAt = backup, time.Now()
	return t.site.StartDatabase(ctx)
}

// failOver promotes a standby that lacks some commits. The services first reconnect to the old primary, which is
// back as a read-only server, and must leave it by themselves once the address has moved.
func failOver(ctx context.Context, t *turn) error {
	s := t.site
	defer t.take(Database)()
	standby, err := s.StartStandby(ctx)
	if err != nil {
		return err
	}
	defer t.load.ExpectRestore()()
	t.Restore = &check.Restore{BackupAt: time.Now()}
	if err := standby.FallBehind(ctx); err != nil {
		return err
	}
	undone, err := t.holdThroughABatch(ctx, 0, time.Second)
	if err != nil {
		return err
	}
	t.Target = fmt.Sprint("a standby that is ", undone, " records behind")
	if err := s.Postgres.Crash(ctx); err != nil {
		return err
	}
	t.Restore.RestoredAt = time.Now()

	old, moveAddress, err := standby.TakeOver(ctx)
	if err != nil {
		return err
	}
	defer old.End(syscall.SIGQUIT)
	t.hold(ctx, 3*time.Second, 5*time.Second)
	if !old.Running() {
		return errors.New("the old primary has ended")
	}
	moveAddress()
	return s.AwaitApplied(ctx)
}
