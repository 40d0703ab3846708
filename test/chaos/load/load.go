// Package load plays the providers and the shop against a site, and writes down all that they did and were told.
package load

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/chaos/check"
)

const (
	maxOpenStories = 5000
	// No story begins while more records than this wait, so that a rate above the machine's means cannot outrun a recovery.
	maxBacklog = 10_000
	// Requests in flight to each ingest. Calls have lines of their own, so that they hold no webhook up
	// while the database is down.
	webhookLines, callLines = 128, 8
	requestTimeout          = 5 * time.Second
)

// Options say what to send, and where.
type Options struct {
	Seed       uint64
	Config     string  // the senders', from [Config]
	Events     int     // the least number of distinct events
	Rate       float64 // of them, each second. What an outage holds back is made up for afterwards
	IngestURLs []string
	Admins     []*admin.Client
	Told       func(order string) string // the status that a consumer has for an order
	// NoSteps leaves out the stories that are played in steps. One of them waits forever if its event is lost.
	NoSteps bool
}

// A Load is one run of the providers and the shop.
type Load struct {
	Options
	endpoints       endpoint.Set
	client          *http.Client
	webhooks, calls lines
	unregistered    chan registration
	registered      map[string]admin.OrderRegistration
	overloaded      atomic.Bool
	begun           atomic.Int64 // the events of the stories that have begun
	backups         atomic.Int64 // odd from a backup until its restore

	mu      sync.Mutex
	history check.History
	sent    map[string]sentWebhook // by fingerprint
}

// New prepares a load.
func New(options Options) (*Load, error) {
	settings, err := config.Parse("the load's config", []byte(options.Config))
	if err != nil {
		return nil, err
	}
	endpoints, err := endpoint.NewSet(settings)
	return &Load{
		Options:      options,
		endpoints:    endpoints,
		client:       &http.Client{Timeout: requestTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: webhookLines + callLines}},
		webhooks:     newLines(options.IngestURLs, webhookLines),
		calls:        newLines(options.IngestURLs, callLines),
		unregistered: make(chan registration, maxUnregistered),
		registered:   map[string]admin.OrderRegistration{},
		history:      check.History{Acceptances: map[string]time.Time{}},
		sent:         map[string]sentWebhook{},
	}, err
}

// Run begins stories until it has sent its events and enough is closed. It returns once all are told to their ends.
func (l *Load) Run(ctx context.Context, enough <-chan struct{}) error {
	defer l.client.CloseIdleConnections()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.keepShop(groupCtx) })
	group.Go(func() error {
		defer close(l.unregistered)
		stories, ctx := errgroup.WithContext(groupCtx)
		stories.SetLimit(maxOpenStories)
		go l.watchBacklog(ctx)
		random, began := rand.New(rand.NewPCG(l.Seed, 0)), time.Now()
		for number, events := 0, 0; ctx.Err() == nil && (events < l.Events || !closed(enough)); number++ {
			sleep(ctx, time.Until(began.Add(time.Duration(float64(events)/l.Rate*float64(time.Second)))))
			for l.overloaded.Load() && ctx.Err() == nil {
				sleep(ctx, shopInterval)
			}
			s := write(random, number, began)
			if s.stepped && l.NoSteps {
				continue
			}
			events += s.events
			l.begun.Store(int64(events))
			stories.Go(func() error { return l.play(ctx, s) })
		}
		return stories.Wait()
	})
	return cmp.Or(group.Wait(), ctx.Err())
}

// AwaitShare waits until a share of the events, from 0 to 1, has begun.
func (l *Load) AwaitShare(ctx context.Context, share float64) {
	for float64(l.begun.Load()) < share*float64(l.Events) && ctx.Err() == nil {
		sleep(ctx, shopInterval)
	}
}

// watchBacklog lets the load go on while the backlog is unknown, as in an outage.
func (l *Load) watchBacklog(ctx context.Context) {
	for turn := 0; ctx.Err() == nil; turn++ {
		status, err := l.Admins[turn%len(l.Admins)].Status(ctx)
		l.overloaded.Store(err == nil && status.Backlog > maxBacklog)
		sleep(ctx, time.Second)
	}
}

func (l *Load) play(ctx context.Context, s script) error {
	l.note(func(h *check.History) { h.Stories = append(h.Stories, s.Story) })
	switch {
	case s.source.protocol != nil:
		return l.converse(ctx, s)
	case s.stepped:
		return l.playInSteps(ctx, s)
	default:
		return l.tell(ctx, s)
	}
}

// History returns what was written down. Nothing may be running.
func (l *Load) History() check.History { return l.history }

func (l *Load) note(add func(*check.History)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	add(&l.history)
}

func (l *Load) noteAttempt(attempt check.Attempt) {
	attempt.End = time.Now()
	l.note(func(h *check.History) { h.Attempts = append(h.Attempts, attempt) })
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
