package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/local/poll"
)

const (
	// Ingest's deadline for a whole request, and time for a busy machine.
	latestClose = 15*time.Second + slack
	// One at a time, the first would have timed out before the last was open.
	dialsAtOnce = 250
)

// A loiterer sends the start of a request, and then a byte a second or nothing.
type loiterer struct {
	name, start string
	drips       bool
	// Idle ones are within their rights for two minutes, so they come in a number past the limit on connections.
	idle bool
}

func loiterers() []loiterer {
	const line = "POST /webhooks/" + endpointName + " HTTP/1.1\r\nHost: x\r\n"
	body := func(announced, sent int) string {
		return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", announced, strings.Repeat("x", sent))
	}
	long := "Padding: " + strings.Repeat("x", 15<<10)
	var many strings.Builder // each costs the reader many times its length
	for i := 0; many.Len() < 15<<10; i++ {
		many.WriteString(strconv.FormatInt(int64(i), 36) + ":\n")
	}
	return []loiterer{
		{name: "silent"},
		{name: "slow in a header of 15 KiB", start: line + long, drips: true},
		{name: "slow after thousands of tiny headers", start: line + many.String() + body(1000, 0), drips: true},
		{name: "slow at the end of a header and a body of 15 KiB each", start: line + long + "\r\n" + body(16<<10, 15<<10), drips: true},
		{name: "slow after 20 KiB of a 1 MiB body", start: line + body(largestBytes, 20<<10), drips: true},
		{name: "idle after a request", start: line + body(0, 0), idle: true},
	}
}

// connections holds thousands of connections open, in one way after another, beside valid requests.
func connections(ctx context.Context, s *stage) (err error) {
	if err := s.startBoth(ctx); err != nil {
		return err
	}
	var ids []string
	for _, kind := range loiterers() {
		valid := s.providers()
		stop := s.release(ctx, valid...)
		failure := s.loiter(ctx, kind)
		stop()
		if err = errors.Join(err, failure, judgeAll(valid, http.StatusOK)); ctx.Err() != nil {
			return err
		}
		ids = append(ids, acknowledged(valid...)...)
	}
	return errors.Join(err, s.requireApplied(ctx, ids))
}

// loiter opens the connections, and waits for ingest to close those that it should.
func (s *stage) loiter(ctx context.Context, kind loiterer) error {
	count, mayStay := s.Connections, 0
	if kind.idle {
		mayStay = s.config.Ingest.MaxConnections
		count += mayStay
	}
	var open atomic.Int64
	var held sync.WaitGroup
	defer held.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	started := time.Now()
	var dials errgroup.Group
	dials.SetLimit(dialsAtOnce)
	opened := make([]int64, count) // how many were open after each dial
	for i := range count {
		dials.Go(func() error {
			conn, err := strangerAddress.DialContext(ctx, "tcp", strings.TrimPrefix(s.ingest.IngestURL(), "http://"))
			if err != nil {
				return fmt.Errorf("%s: %w", kind.name, err)
			}
			opened[i] = open.Add(1)
			context.AfterFunc(ctx, func() { conn.Close() })
			held.Go(func() {
				defer open.Add(-1)
				defer conn.Close()
				kind.hold(conn)
			})
			return nil
		})
	}
	if err := dials.Wait(); err != nil {
		return err
	}
	closing, cancel := context.WithTimeout(ctx, latestClose)
	defer cancel()
	err := s.Poll.Until(closing, "ingest has closed those that are "+kind.name, func() error {
		return poll.Require(open.Load() <= int64(mayStay), "%d are open", open.Load())
	})
	report("%d connections, %s: up to %d open at once, and %d after %s", count, kind.name, slices.Max(opened), open.Load(), time.Since(started).Round(time.Second))
	if kind.idle {
		pause(ctx, s.Duration) // for valid requests to meet a full port
	}
	return err
}

// hold returns once either end has closed the connection.
func (l loiterer) hold(conn net.Conn) {
	_, _ = io.WriteString(conn, l.start) // if the other end has closed, the read shows it
	for {
		if l.drips {
			_ = conn.SetReadDeadline(time.Now().Add(time.Second))
		}
		if _, err := io.Copy(io.Discard, conn); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		_, _ = io.WriteString(conn, "x")
	}
}
