// Package reconcile asks providers about what their webhooks have not told: orders that stay unpaid, events
// that never came, and payments that are in question. What it finds goes through the ledger as local events.
//
// No provider is called inside a transaction, and nothing here relies on there being one runner: a finding
// is a snapshot, so applying it twice or late changes nothing. The lease only saves requests.
package reconcile

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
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
	Engine    *engine.Engine
	Registry  prometheus.Registerer // may be nil
	Log       *slog.Logger
}

// A Reconciler is safe for concurrent use. All that it does shares each endpoint's rate.
type Reconciler struct {
	Options
	apis    map[string]*provider.Client // by endpoint, for those that have one
	metrics *metrics
}

// New reads the APIs' keys. It calls nobody.
func New(options Options) (*Reconciler, error) {
	r := &Reconciler{Options: options, apis: map[string]*provider.Client{}, metrics: newMetrics(options.Registry, options.Settings.Interval.Duration)}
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

// An endpoint that fails this often in a row is left alone for the rest of the job. One failure may be one
// order's own.
const maxConsecutiveFailures = 3

// A job is one pass of the runner, or one request of an operator.
type job struct {
	*Reconciler
	// engine is the reconciler's, or a dry run of it. Orders are read through it too, so that a dry run sees its
	// own findings, and no request is spent while a recovery would refuse the answer.
	engine *engine.Engine
	// onCommit is told of each transaction that had events.
	onCommit func(event.Work)

	mu       sync.Mutex
	failures map[string]int // by endpoint that was called
}

func (r *Reconciler) newJob(eng *engine.Engine, committed func(event.Work)) *job {
	return &job{Reconciler: r, engine: eng, onCommit: committed, failures: map[string]int{}}
}

// call makes calls to an endpoint's API, unless it seems to be down.
func (j *job) call(name string, calls func(*provider.Client) error) error {
	j.mu.Lock()
	failures := j.failures[name]
	j.mu.Unlock()
	if failures >= maxConsecutiveFailures {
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

// committed passes on what a transaction did, if it had events.
func (j *job) committed(result engine.Result, err error) error {
	if err == nil && len(result.Entries) > 0 {
		j.onCommit(result.Work)
	}
	return err
}
