package site

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"sync/atomic"
	"syscall"

	"github.com/Shopify/toxiproxy/v2"

	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/test/harness"
)

// A Standby streams from the site's PostgreSQL, asynchronously.
type Standby struct {
	site        *Site
	server      *postgres.Server
	dir         string
	replication *toxiproxy.Proxy
}

// StartStandby returns a standby that is made from a new backup.
func (s *Site) StartStandby(ctx context.Context) (standby *Standby, err error) {
	standby = &Standby{site: s, dir: s.PostgresDir + "-standby"}
	if err := s.Postgres.BackUp(ctx, standby.dir); err != nil {
		return nil, err
	}
	if standby.replication, err = harness.Proxy(ctx, addrOf(s.Postgres)); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, standby.replication.Stop)
	standby.server, err = s.startReadOnly(ctx, standby.dir, standby.replication.Listen)
	return standby, err
}

func (s *Site) startReadOnly(ctx context.Context, dir, primaryAddr string) (*postgres.Server, error) {
	addr, err := process.FreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	options := postgres.Options{Dir: dir, Port: int(netip.MustParseAddrPort(addr).Port()), Settings: s.settings}
	server, err := s.Postgres.StartStandby(ctx, options, primaryAddr)
	if err == nil {
		s.closers = append(s.closers, func() { server.End(syscall.SIGQUIT) })
	}
	return server, err
}

// FallBehind waits until the standby has all that is committed now, and then cuts its replication.
func (b *Standby) FallBehind(ctx context.Context) error {
	written, err := Query[string](ctx, b.site, `SELECT pg_current_wal_lsn()::text`)
	if err != nil {
		return err
	}
	defer b.replication.Stop()
	return b.site.awaitOn(ctx, b.server.URL("postgres"), "the standby has streamed the log", fmt.Sprintf("pg_last_wal_receive_lsn() >= '%s'", written))
}

// TakeOver promotes the standby of a primary that has ended. The old primary comes back read-only, and the
// database's address leads to it until moveAddress is called.
func (b *Standby) TakeOver(ctx context.Context) (old *postgres.Server, moveAddress func(), err error) {
	s := b.site
	if err := b.server.Promote(ctx); err != nil {
		return nil, nil, err
	}
	if old, err = s.startReadOnly(ctx, s.PostgresDir, ""); err != nil {
		return nil, nil, err
	}
	database, err := url.Parse(s.Database)
	if err != nil {
		return nil, nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", database.Host)
	if err != nil {
		return nil, nil, err
	}
	s.closers = append(s.closers, func() { _ = listener.Close() })
	var target atomic.Pointer[string]
	target.Store(new(addrOf(old)))
	go forward(listener, &target)
	s.UsePostgres(b.server)
	s.PostgresDir = b.dir
	return old, func() { target.Store(new(addrOf(b.server))) }, nil
}

func addrOf(server *postgres.Server) string { return fmt.Sprint("127.0.0.1:", server.Port) }

// forward is like a name in DNS: a change of the target leaves open connections where they are. Toxiproxy would
// close them, and so do the clients' work.
func forward(listener net.Listener, target *atomic.Pointer[string]) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			server, err := new(net.Dialer).DialContext(context.Background(), "tcp", *target.Load())
			if err != nil {
				return
			}
			go func() {
				defer server.Close()
				_, _ = io.Copy(server, client) // either side's failure ends both
			}()
			_, _ = io.Copy(client, server)
		}()
	}
}
