package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/test/bench/load"
)

const connections = 256

// requestsOf signs and encodes a load beforehand. The generator shares the cores with what it measures, and
// any work of its own would pull every ratio towards 1.
func requestsOf(l *load.Load) [][]byte {
	requests := make([][]byte, len(l.Events))
	for i, e := range l.Events {
		body := l.Body(e)
		requests[i] = fmt.Appendf(nil, "POST /webhooks/stripe HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json; charset=utf-8\r\n"+
			"Stripe-Signature: %s\r\nContent-Length: %d\r\n\r\n%s", sign(body).Get("Stripe-Signature"), len(body), body)
	}
	return requests
}

// A generator sends requests on connections that it keeps open. Any answer but 200 is an error.
type generator struct {
	url         string
	requests    [][]byte
	connections int
}

// flood sends so many requests, each as soon as a connection is free, and starts over when it runs out.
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
	senders, ctx := errgroup.WithContext(ctx)
	for range g.connections {
		senders.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(g.url, "http://"))
			if err != nil {
				return err
			}
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			answers := bufio.NewReader(conn)
			for i, more := next(); more; i, more = next() {
				if _, err := conn.Write(g.requests[i]); err != nil {
					return err
				}
				if err := readOK(answers); err != nil {
					return err
				}
				answered(i)
			}
			return nil
		})
	}
	return senders.Wait()
}

func readOK(answers *bufio.Reader) error {
	line, err := answers.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 200 ")) {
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
