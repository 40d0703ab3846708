package postgres

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"

	"github.com/jackc/pgx/v5"
)

// StartStandby starts a read-only server on a backup of this one, or on its own data once it has ended. The standby
// streams from the server at primaryAddr, or from none if that is empty.
func (s *Server) StartStandby(ctx context.Context, options Options, primaryAddr string) (*Server, error) {
	owner, err := newAccount(options.Dir, s.BinDir)
	if err != nil {
		return nil, err
	}
	if err := owner.write(filepath.Join(options.Dir, "data", "standby.signal"), nil); err != nil {
		return nil, err
	}
	if primaryAddr != "" {
		host, port, err := net.SplitHostPort(primaryAddr)
		if err != nil {
			return nil, err
		}
		options.Settings = append(slices.Clone(options.Settings),
			fmt.Sprintf("primary_conninfo=host=%s port=%s user=%s password=%s sslmode=disable", host, port, user, s.password))
	}
	return Start(ctx, options)
}

// Promote makes a standby the primary, once it has replayed all that it received.
func (s *Server) Promote(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var promoted bool
	if err := conn.QueryRow(ctx, `SELECT pg_promote(wait_seconds => $1)`, int(startTimeout.Seconds())).Scan(&promoted); err != nil {
		return fmt.Errorf("promote the standby: %w", err)
	}
	if !promoted {
		return fmt.Errorf("the standby was not promoted within %s", startTimeout)
	}
	return nil
}
