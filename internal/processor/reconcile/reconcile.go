// Package reconcile queries providers' APIs for what webhooks have missed. It has three tasks: checks of orders that
// stay unpaid, the backfill of missed events, and lookups that events have queued. The results go through the engine
// as local events.
//
// No API is called inside a transaction. Correctness does not depend on there being one runner: a finding is a
// snapshot, so applying it twice or late changes nothing. Leases only save requests.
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

// ErrProvider wraps the failure of a call to a provider's API. The error's text is safe to show.
var ErrProvider = errors.New("no answer")

// Options are the settings and dependencies of a reconciler.
type Options struct {
	Settings  config.Reconcile
	Endpoints endpoint.Set
	Env       config.Env // has the APIs' keys
	Store     *store.Store
	Engine    *engine.Engine
	Registry  prometheus.Registerer // may be nil
	Log       *slog.Logger
}

// A Reconciler is safe for concurrent use. All its work shares each endpoint's rate limit.
type Reconciler struct {
	Options
	apis    map[string]*provider.Client // by endpoint, for those that have one
	metrics *metrics
}

// New reads the API keys. It makes no request.
func New(options Options) (*Reconciler, error) {
	r := &Reconciler{Options: options, apis: map[string]*provider.Client{}, metrics: newMetrics(options.Registry, options.Settings.Interval.Duration)}
	var problems []error
	for _, name := range r.Endpoints.Names() {
		api, err := r.Endpoints[name].Connect(r.Env, func(status int) { r.metrics.observeRequest(name, status) })
		problems = append(problems, err)
		if api != nil {
			r.apis[name] = api
			r.metrics.addEndpoint(name)
		}
	}
	return r, errors.Join(problems...)
}

// After this many consecutive failures, an endpoint is skipped for the rest of the job. A single failure may be
// specific to one order.
const maxConsecutiveFailures = 3

// A job is one pass of the runner, or one request of an operator.
type job struct {
	*Reconciler
	// engine is the reconciler's, or a dry run of it. Orders are read through it too, so that a dry run sees its
	// own findings, and no request is spent while a recovery would refuse the answer.
	engine *engine.Engine
	// onCommit is called for each transaction that had events.
	onCommit func(event.Work)

	mu       sync.Mutex
	failures map[string]int // consecutive, for each endpoint that was called
}

func (r *Reconciler) newJob(eng *engine.Engine, onCommit func(event.Work)) *job {
	return &job{Reconciler: r, engine: eng, onCommit: onCommit, failures: map[string]int{}}
}

// call runs calls against an endpoint's API, unless the job has stopped using it (a circuit breaker).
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
	if j.failures[name]++; err == nil || errors.Is(err, provider.ErrUnreadable) { // that is one object's fault
		j.failures[name] = 0
	}
	if err != nil {
		return fmt.Errorf("%w from endpoint %s: %w", ErrProvider, name, err)
	}
	return nil
}

// committed passes a transaction's work to onCommit, if it had events.
func (j *job) committed(result engine.Result, err error) error {
	for _, over := range result.OverLimit {
		j.Log.Warn("cannot apply what a provider's API reports", "endpoint", over.Endpoint, "event", over.ID, "detail", over.Why)
	}
	if err == nil && len(result.Entries) > 0 {
		j.onCommit(result.Work)
	}
	return err
}
