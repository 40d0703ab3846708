package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
)

// Two loopback addresses to send from, since ingest keeps count by address.
var (
	providerAddress = &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	strangerAddress = &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
)

const (
	// The longest that an answer may take is ingest's own waits, and slack for a machine that the load saturates.
	slack        = 10 * time.Second
	latestAnswer = 4500*time.Millisecond + slack
	noAnswer     = 0 // in place of a status
)

// A crowd is some senders of one kind of request. Each sends its next once the last is answered.
type crowd struct {
	name    string
	senders int
	from    *net.Dialer
	rest    time.Duration // between a sender's requests
	// next returns a message, and its event's id if it is genuine.
	next func() (id string, message provider.Message, err error)

	mu      sync.Mutex
	answers answers
}

func (s *stage) genuine(name string, senders, size int, rest time.Duration) *crowd {
	return &crowd{name: name, senders: senders, from: providerAddress, rest: rest, next: func() (string, provider.Message, error) {
		step := payment()
		message, err := s.signed(step, size)
		return step.EventID, message, err
	}}
}

func (s *stage) fewSenders() int { return max(s.Senders/30, 1) }

// providers returns the steady, genuine traffic that must not suffer.
func (s *stage) providers() []*crowd {
	return []*crowd{
		s.genuine("valid, 3 KiB", 4, usualBytes, 20*time.Millisecond),
		s.genuine("valid, 1 MiB", 1, largestBytes, 200*time.Millisecond),
	}
}

func forgers(name string, senders, size int, from *net.Dialer) *crowd {
	message, err := forged(size)
	return &crowd{name: name, senders: senders, from: from, next: func() (string, provider.Message, error) { return "", message, err }}
}

// release starts the crowds. The function that it returns waits for their last answers.
func (s *stage) release(ctx context.Context, crowds ...*crowd) (stop func()) {
	sending, cancel := context.WithCancel(ctx)
	var senders sync.WaitGroup
	for _, c := range crowds {
		for range c.senders {
			senders.Go(func() {
				client := newClient(c.from)
				defer client.CloseIdleConnections()
				for first := true; first || sending.Err() == nil; first = false {
					if err := c.send(ctx, client, s.webhookURL(endpointName)); err != nil {
						s.abort(err)
					}
					pause(sending, c.rest)
				}
			})
		}
	}
	return func() {
		cancel()
		senders.Wait()
	}
}

func (s *stage) webhookURL(name string) string { return s.ingest.IngestURL() + "/webhooks/" + name }

func newClient(from *net.Dialer) *http.Client {
	return &http.Client{Timeout: 2 * latestAnswer, Transport: &http.Transport{DialContext: from.DialContext}}
}

func (c *crowd) send(ctx context.Context, client *http.Client, url string) error {
	id, message, err := c.next()
	if err != nil {
		return err
	}
	_, err = c.post(ctx, client, url, id, message)
	return err
}

// post makes one request, and notes its answer.
func (c *crowd) post(ctx context.Context, client *http.Client, url, id string, message provider.Message) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(message.Body))
	if err != nil {
		return answer{}, err
	}
	request.Header = message.Header
	got := answer{event: id, sent: time.Now()}
	response, err := client.Do(request)
	if got.failure = err; err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
		response.Body.Close()
		got.status, got.saysWhen = response.StatusCode, response.Header.Get("Retry-After") != ""
	}
	got.took = time.Since(got.sent)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers = append(c.answers, got)
	return got, nil
}

// within returns the answers so far to the requests that began and ended in a period.
func (c *crowd) within(from, to time.Time) answers {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.answers), func(a answer) bool { return a.sent.Before(from) || a.sent.Add(a.took).After(to) })
}

// acknowledged returns the ids of the events that got 200, from crowds that have stopped.
func acknowledged(crowds ...*crowd) (ids []string) {
	for _, c := range crowds {
		for _, a := range c.answers {
			if a.status == http.StatusOK {
				ids = append(ids, a.event)
			}
		}
	}
	return ids
}

func (c *crowd) String() string { return fmt.Sprintf("%s (%d at once)", c.name, c.senders) }
