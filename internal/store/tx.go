package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// Each lost race means that another writer won one, so only a fault can use these up.
const maxAttempts = 25

// The timeouts free the locks of a frozen process before its partitions find their next owner. Plans are
// made afresh because one that was cached on a small table goes bad as the table grows. All of it is local
// to the transaction, so it works behind PgBouncer.
const transactionSettings = `SELECT
	set_config('lock_timeout', '20s', true),
	set_config('statement_timeout', '25s', true),
	set_config('idle_in_transaction_session_timeout', '15s', true),
	set_config('plan_cache_mode', 'force_custom_plan', true),
	set_config('jit', 'off', true)`

// A writer finds its rows by key. For 1,000 keys the planner would rather read a table of 100,000 rows whole.
// The trigger forget_totals reads the last setting.
const writerSettings = transactionSettings + `,
	set_config('enable_seqscan', 'off', true),
	set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true),
	set_config('tillwire.writes_totals', 'on', true)`

// Until the end of [Tx.Load], a transaction only probes an index for each key, which is the right plan for a table of any size.
const (
	keepPlans = `SET LOCAL plan_cache_mode = force_generic_plan`
	planAnew  = `SET LOCAL plan_cache_mode = force_custom_plan`
)

// A Tx is a transaction that changes orders. Statements queue up and travel together with the next one
// whose answer is needed, so a batch of any size takes four round trips.
//
// Writers cannot deadlock or miss each other, because all keep to this order:
//
//  1. lock offsets, then payments, then orders, each sorted ([Tx.Advance], [Tx.Load]);
//  2. insert the dedup records, payments and orders that were missing, each sorted;
//  3. update the rest ([Tx.Save]).
//
// A missing row cannot be locked. Two writers that both found it missing meet at its primary key in step 2
// instead, and the loser starts again.
type Tx struct {
	conn       *pgxpool.Conn
	queue      *pgx.Batch
	lockClause string
	recovery   *RecoveryState // nil until the first answer

	storedPayments map[payment.Key]*lockedPayment
	storedOrders   map[string]orderRow
	filledOutbox   [outboxQueues]bool
	movements      int64
}

// A mode is how a transaction begins, and what follows the SELECT of a row that it loads.
type mode struct{ begin, lockClause string }

var (
	readWrite = mode{`BEGIN ISOLATION LEVEL READ COMMITTED`, `FOR UPDATE`}
	readOnly  = mode{`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, `OFFSET 0`}
)

var errLostRace = errors.New("another writer was first")

// Transact runs work in a transaction and commits it. Only the engine calls it. After a lost race it runs work
// again from the start, so work must keep nothing from an earlier run. An error may still mean that the commit
// took place.
func (s *Store) Transact(ctx context.Context, work func(*Tx) error) error {
	return s.write(ctx, s.withRecoveryState(work))
}

// Read is [Store.Transact] on one snapshot. It takes no row locks, and PostgreSQL refuses any write in it.
func (s *Store) Read(ctx context.Context, work func(*Tx) error) error {
	return s.runOnce(ctx, readOnly, s.withRecoveryState(work))
}

func (s *Store) withRecoveryState(work func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		tx.queue.Queue(keepPlans)
		tx.queueRecoveryState(s.groupOffsets.Load())
		return work(tx)
	}
}

func (s *Store) write(ctx context.Context, work func(*Tx) error) error {
	for attempt := 1; ; attempt++ {
		if err := s.runOnce(ctx, readWrite, work); !IsLostRace(err) || attempt == maxAttempts {
			return err
		}
		// The first retry mostly succeeds. After that, a random pause keeps writers from meeting again.
		time.Sleep(rand.N(time.Duration(attempt-1)*2*time.Millisecond + 1))
	}
}

// IsLostRace reports whether err is a deadlock, or two writers inserting the same missing row.
func IsLostRace(err error) bool {
	const uniqueViolation, deadlock = "23505", "40P01"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code == deadlock ||
			failure.Code == uniqueViolation && slices.Contains([]string{"events", "payments", "orders"}, failure.TableName)
	}
	return errors.Is(err, errLostRace)
}

func (s *Store) runOnce(ctx context.Context, mode mode, work func(*Tx) error) error {
	if s.guard != nil {
		if err := s.guard(ctx); err != nil {
			return err
		}
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Release()
	tx := &Tx{
		conn: conn, queue: &pgx.Batch{}, lockClause: mode.lockClause,
		storedPayments: map[payment.Key]*lockedPayment{}, storedOrders: map[string]orderRow{},
	}
	tx.queue.Queue(mode.begin)
	tx.queue.Queue(writerSettings)
	tx.queueTimeouts(ctx)

	if err = work(tx); err == nil {
		tx.queue.Queue(`COMMIT`)
		err = tx.send(ctx, "commit")
	}
	if err != nil {
		tx.rollBack(ctx)
		return err
	}
	s.movements.Add(tx.movements)
	for queue, filled := range tx.filledOutbox {
		if filled {
			select {
			case s.outboxFilled[queue] <- struct{}{}:
			default:
			}
		}
	}
	return nil
}

func (tx *Tx) send(ctx context.Context, step string) error {
	batch := tx.queue
	tx.queue = &pgx.Batch{}
	if err := tx.conn.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return nil
}

// rollBack only saves the connection: the pool closes one that is still in a transaction.
func (tx *Tx) rollBack(ctx context.Context) {
	const idle = 'I'
	if tx.conn.Conn().PgConn().TxStatus() != idle {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = tx.conn.Exec(ctx, `ROLLBACK`)
	}
}
