// Package store holds all of Tillwire's SQL.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store/format"
)

// ErrNotFound means that a read found nothing.
var ErrNotFound = errors.New("not found")

// A Store is one PostgreSQL database. It is safe for concurrent use.
type Store struct {
	pool         *pgxpool.Pool
	outboxFilled [outboxQueues]chan struct{}
	movements    atomic.Int64
	groupOffsets atomic.Pointer[GroupOffsets]
	guard        func(context.Context) error // see [Store.SetGuard]
}

// Open prepares to talk to the database that the environment names. It does not wait for it.
func Open(ctx context.Context, env config.Env) (*Store, error) {
	url, err := env.Require(config.DatabaseURL)
	if err != nil {
		return nil, err
	}
	settings, err := pgxpool.ParseConfig(url)
	if err != nil { // not wrapped: the library quotes the URL, and cannot always find the password in a broken one
		return nil, fmt.Errorf("%s is not a PostgreSQL URL, such as postgres://user:password@host:5432/tillwire, "+
			"or names a file that cannot be read", config.DatabaseURL)
	}
	if !strings.Contains(url, "pool_max_conns") {
		settings.MaxConns = 16
	}
	if !strings.Contains(url, "default_query_exec_mode") {
		prepareWhenDirect(settings)
	}
	if settings.ConnConfig.ConnectTimeout == 0 {
		settings.ConnConfig.ConnectTimeout = 3 * time.Second
	}
	settings.PingTimeout = 2 * time.Second
	// After a failover, the old primary may come back as a standby. A connection to it works, and would stay in
	// the pool for an hour. Closing it makes the next one go to wherever the address points now.
	keepOpen := settings.ConnConfig.OnPgError
	settings.ConnConfig.OnPgError = func(conn *pgconn.PgConn, failure *pgconn.PgError) bool {
		const readOnlyTransaction = "25006"
		return failure.Code != readOnlyTransaction && keepOpen(conn, failure)
	}
	pool, err := pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, fmt.Errorf("open database: %w", err)
	}
	s := &Store{pool: pool, outboxFilled: [outboxQueues]chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)}}
	s.SetGroupOffsets(GroupOffsets{})
	return s, nil
}

// Close waits for the work in flight and closes the connections.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether the database answers and takes writes. If it is read-only, the pool connects anew.
func (s *Store) Ping(ctx context.Context) error {
	var readOnly bool
	if err := s.pool.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly); err != nil || !readOnly {
		return err
	}
	s.pool.Reset()
	return errors.New("the database is read-only, as a standby is")
}

// IsBadData reports whether an error comes from one value or one row, so that trying again cannot help.
func IsBadData(err error) bool {
	_, unscannable := errors.AsType[pgx.ScanArgError](err)
	return unscannable || errors.Is(err, format.ErrUnreadable) || hasCode(err, "22", "54") || BreaksRule(err)
}

// BreaksRule reports whether a constraint or a trigger refused a write. One that is wrong can refuse all writes.
func BreaksRule(err error) bool {
	return hasCode(err, "09", "21", "23", "27", "2F", "44", "P0") && !IsLostRace(err)
}

// IsTimeout reports whether a statement or a transaction took too long.
func IsTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || hasCode(err, "57014", "25P03")
}

// IsLockTimeout reports whether a statement gave up waiting for a lock.
func IsLockTimeout(err error) bool { return hasCode(err, "55P03") }

// MayComeFromRecord reports whether PostgreSQL answered with an error that one record can bring about, such as a timeout.
// That leaves out the errors of the connection, the session, the login, the rights and the server's resources.
func MayComeFromRecord(err error) bool {
	return hasCode(err, "") && !hasCode(err, "08", "25", "28", "3D", "42501", "42P01", "53", "57P")
}

// Explain returns an error's text for an operator. It leaves out PostgreSQL's message, which may quote a value.
func Explain(err error) string {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err.Error()
	case IsLockTimeout(err):
		return "another transaction has locked a row that it needs"
	case IsTimeout(err):
		return "its transaction times out"
	case IsBadData(err):
		return "the database refuses one of its values (SQLSTATE " + failure.Code + ")"
	default:
		return "its transaction fails (SQLSTATE " + failure.Code + ")"
	}
}

// IsMisconfigured reports whether the database refused the login, its own name, or a right.
func IsMisconfigured(err error) bool { return hasCode(err, "28", "3D000", "42") }

// hasCode reports whether err is PostgreSQL's, with a SQLSTATE that starts with one of the prefixes.
func hasCode(err error, prefixes ...string) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, prefix := range prefixes {
			if strings.HasPrefix(failure.Code, prefix) {
				return true
			}
		}
	}
	return false
}

// The advisory locks. All are held by a transaction, never by a session, so they work behind PgBouncer.
const (
	migrationLock int64 = 0x74696c6c_00000001 + iota // "till"
	statusRelayLock
	numberingLock
	localRelayLock
	lookupLock
)
