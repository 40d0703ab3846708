package store

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// prepareWhenDirect makes a pool use named prepared statements, unless a pooler such as PgBouncer is in between, which may
// give each transaction another session. Each new connection goes by what the one before it found.
func prepareWhenDirect(settings *pgxpool.Config) {
	var wasDirect atomic.Bool
	settings.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	settings.BeforeConnect = func(_ context.Context, config *pgx.ConnConfig) error {
		if wasDirect.Load() {
			config.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
		}
		return nil
	}
	settings.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		var pid uint32
		if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
			return err
		}
		direct := pid == conn.PgConn().PID() // a pooler announces a process id of its own making
		wasDirect.Store(direct)
		switch {
		case conn.Config().DefaultQueryExecMode != pgx.QueryExecModeCacheStatement:
			return nil
		case !direct:
			return errors.New("the database's address has begun to lead to a pooler")
		}
		_, err := conn.Exec(ctx, `SET plan_cache_mode = force_custom_plan`) // for reads outside a transaction too
		return err
	}
}
