package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const clients = 256

// A generator sends requests from some clients, each of which keeps its connections open. Any answer but 200 or 201 is an error.
type generator struct {
	requests []request
	clients  int
}

// flood sends so many requests, each as soon as a client is free, and starts over when it runs out.
func (g generator) flood(ctx context.Context, count int) error {
	var sent atomic.Int64
	return g.run(ctx, func() (int, bool) {
		next := int(sent.Add(1)) - 1
		return next % len(g.requests), next < count
	}, func(int) {})
}

// pace sends each request when it is due, however the earlier ones fare, and returns when each was answered.
func (g generator) pace(ctx context.Context, due func(request int) time.Time) ([]time.Time, error) {
	queue := make(chan int, len(g.requests))
	go func() {
		defer close(queue)
		for i := 0; i < len(g.requests) && ctx.Err() == nil; i++ {
			time.Sleep(time.Until(due(i)))
			queue <- i
		}
	}()
	answered := make([]time.Time, len(g.requests))
	return answered, g.run(ctx, func() (int, bool) {
		next, more := <-queue
		return next, more
	}, func(i int) { answered[i] = time.Now() })
}

func (g generator) run(ctx context.Context, next func() (int, bool), answered func(int)) error {
	clients, ctx := errgroup.WithContext(ctx)
	for range g.clients {
		clients.Go(func() error {
			c := client{}
			for i, more := next(); more; i, more = next() {
				if err := c.send(ctx, &g.requests[i]); err != nil {
					return err
				}
				answered(i)
			}
			return nil
		})
	}
	return clients.Wait()
}

// A client has a connection to each address that it has used. They close when the context of its sends ends.
type client map[string]connection

type connection struct {
	net.Conn
	answers *bufio.Reader
}

func (c client) send(ctx context.Context, r *request) error {
	if r.registered != nil && !r.registers {
		select {
		case <-r.registered:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	to, open := c[r.address]
	if !open {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.address)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		to = connection{conn, bufio.NewReader(conn)}
		c[r.address] = to
	}
	if _, err := to.Write(r.text); err != nil {
		return err
	}
	err := readOK(to.answers)
	if err == nil && r.registers {
		close(r.registered)
	}
	return err
}

func readOK(answers *bufio.Reader) error {
	line, err := answers.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 200 ")) && !bytes.HasPrefix(line, []byte("HTTP/1.1 201 ")) {
		return fmt.Errorf("the answer is %q", line)
	}
	length := 0
	for err == nil && len(line) > len("\r\n") {
		line, err = answers.ReadSlice('\n')
		if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found && err == nil {
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
		}
	}
	if err == nil {
		_, err = answers.Discard(length)
	}
	return err
}
