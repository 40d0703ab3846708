package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tillwire/tillwire/internal/core/order"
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
const writerSettings = transactionSettings + `,
	set_config('enable_seqscan', 'off', true),
	set_config('enable_hashjoin', 'off', true),
	set_config('enable_mergejoin', 'off', true)`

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
	conn  *pgxpool.Conn
	queue *pgx.Batch
	marks Marks // as they were before it began

	storedPayments map[order.PaymentKey]bool
	storedOrders   map[string]orderRow
	filledOutbox   bool
	asked          []order.PaymentKey // the payments that are locked if they exist, sorted
	// further outlives an attempt. It holds the payments that earlier ones turned out to need.
	further *[]order.PaymentKey
}

var errLockMore = errors.New("a payment that the transaction needs is not locked")

// Transact runs work in a transaction and commits it. After a lost race it runs work again from the start,
// so work must keep nothing from an earlier run. An error may still mean that the commit took place.
func (s *Store) Transact(ctx context.Context, work func(*Tx) error) error {
	const uniqueViolation, deadlock = "23505", "40P01"
	var further []order.PaymentKey
	for attempt := 1; ; attempt++ {
		err := s.attempt(ctx, &further, work)
		if lostRace := errors.Is(err, errLockMore) || hasCode(err, uniqueViolation, deadlock); !lostRace || attempt == maxAttempts {
			return err
		}
	}
}

func (s *Store) attempt(ctx context.Context, further *[]order.PaymentKey, work func(*Tx) error) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer conn.Release()
	tx := &Tx{
		conn:           conn,
		queue:          &pgx.Batch{},
		storedPayments: map[order.PaymentKey]bool{},
		storedOrders:   map[string]orderRow{},
		further:        further,
	}
	if marks := s.marks.Load(); marks != nil {
		tx.marks = *marks
	}
	tx.queue.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	tx.queue.Queue(writerSettings)

	if err = work(tx); err == nil {
		tx.queue.Queue(`COMMIT`)
		err = tx.send(ctx, "commit")
	}
	if err != nil {
		tx.rollBack(ctx)
		return err
	}
	if tx.filledOutbox {
		select {
		case s.outboxFilled <- struct{}{}:
		default:
		}
	}
	return nil
}

// Flush waits for the answers to the statements that are queued, if there are any.
func (tx *Tx) Flush(ctx context.Context) error {
	if tx.queue.Len() == 0 {
		return nil
	}
	return tx.send(ctx, "query")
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
