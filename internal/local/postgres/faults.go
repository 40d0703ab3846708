package postgres

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Pause freezes all of the server's processes until resume is called.
func (s *Server) Pause(ctx context.Context) (resume func(), err error) {
	children, err := s.freeze(ctx)
	if err != nil {
		return nil, err
	}
	return func() {
		signalAll(children, syscall.SIGCONT)
		s.Signal(syscall.SIGCONT)
	}, nil
}

// Crash kills all of the server's processes at once. The next start recovers from the write-ahead log.
func (s *Server) Crash(ctx context.Context) error {
	children, err := s.freeze(ctx)
	if err != nil {
		return err
	}
	signalAll(children, syscall.SIGKILL)
	s.End(syscall.SIGKILL)
	return nil
}

// freeze stops the postmaster and then its children, each of which is a process group of its own. A stopped
// postmaster forks no more of them and reaps none, so their ids cannot pass to other processes.
func (s *Server) freeze(ctx context.Context) ([]int, error) {
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return nil, fmt.Errorf("freeze PostgreSQL: %w", err)
	}
	s.Signal(syscall.SIGSTOP)
	rows, _ := conn.Query(ctx, `SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()`)
	children, err := pgx.CollectRows(rows, pgx.RowTo[int])
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		s.Signal(syscall.SIGCONT)
		return nil, fmt.Errorf("freeze PostgreSQL: %w", err)
	}
	signalAll(children, syscall.SIGSTOP)
	return children, nil
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal) // it may have ended
	}
}
