// Package reconcile asks providers about what their webhooks have not told: orders that stay unpaid, events
// that never came, and payments that are in question. What it finds goes through the ledger as local events.
//
// No provider is called inside a transaction, and nothing here relies on there being one runner: a finding
// is a snapshot, so applying it twice or late changes nothing. The lease only saves requests.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// ErrProvider marks a failure to get an answer from a provider. The error's text is safe to show.
var ErrProvider = errors.New("no answer")

// Options are what a reconciler works with.
type Options struct {
	Settings  config.Reconcile
	Endpoints endpoint.Set
	Env       config.Env // has the APIs' keys
	Store     *store.Store
	Ledger    *engine.Ledger
	Registry  prometheus.Registerer // may be nil
	Log       *slog.Logger
}

// A Reconciler is safe for concurrent use. All that it does shares each endpoint's rate.
type Reconciler struct {
	Options
	apis    map[string]provider.API // by endpoint, for those that have one
	metrics *metrics
}

// New reads the APIs' keys. It calls nobody.
func New(options Options) (*Reconciler, error) {
	r := &Reconciler{Options: options, apis: map[string]provider.API{}, metrics: newMetrics(options.Registry, options.Settings.Interval.Duration)}
	var problems []error
	for _, name := range r.Endpoints.Names() {
		api, err := r.Endpoints[name].Connect(r.Env, func(status int) { r.metrics.observeRequest(name, status) })
		if problems = append(problems, err); api != nil {
			r.apis[name] = api
			r.metrics.addEndpoint(name)
		}
	}
	return r, errors.Join(problems...)
}

// books is where findings go: the ledger, or a rehearsal of it.
type books interface {
	Decide(ctx context.Context, scope engine.Scope, decision engine.Decision) (engine.Result, error)
}

// An endpoint that fails this often in a row is left alone for the rest of the job. One failure may be one
// order's own.
const maxFailuresInARow = 3

// A job is one pass of the runner, or one request of an operator.
type job struct {
	*Reconciler
	books books
	// done is told of each transaction that had events.
	done func(store.Work)

	mu       sync.Mutex
	failures map[string]int // by endpoint that was called
}

func (r *Reconciler) newJob(b books, done func(store.Work)) *job {
	return &job{Reconciler: r, books: b, done: done, failures: map[string]int{}}
}

// call makes calls to an endpoint's API, unless it seems to be down.
func (j *job) call(name string, calls func(provider.API) error) error {
	j.mu.Lock()
	failures := j.failures[name]
	j.mu.Unlock()
	if failures >= maxFailuresInARow {
		return fmt.Errorf("%w from endpoint %s: it has failed %d times in a row", ErrProvider, name, failures)
	}

	err := calls(j.apis[name])
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil {
		j.failures[name]++
		return fmt.Errorf("%w from endpoint %s: %w", ErrProvider, name, err)
	}
	j.failures[name] = 0
	return nil
}

// look reads through the books, and not from the store, so that a dry run sees its own findings and no
// request is spent while the ledger would refuse the answer.
func (j *job) look(ctx context.Context, scope engine.Scope, read func(*order.Book)) error {
	_, err := j.books.Decide(ctx, scope, func(book *order.Book, _ time.Time) ([]event.Event, error) {
		read(book)
		return nil, nil
	})
	return err
}

func (j *job) decide(ctx context.Context, scope engine.Scope, decision engine.Decision) error {
	result, err := j.books.Decide(ctx, scope, decision)
	if err == nil && len(result.Entries) > 0 {
		j.done(result.Work)
	}
	return err
}

// widen adds to a scope all that a report can change.
func widen(scope *engine.Scope, source string, report order.Report) {
	scope.Payments = append(scope.Payments, report.Keys(source)...)
	scope.Orders = append(scope.Orders, report.Orders()...)
}
