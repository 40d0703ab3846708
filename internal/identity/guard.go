package identity

import (
	"context"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	checkInterval = time.Second
	checkTimeout  = 5 * time.Second
	// After a failover, a dead worker with the old epoch stays in the group for 10 seconds. A process that is at work
	// waits that out before it believes in another database. Its own workers do not join meanwhile.
	staleMemberTime = 15 * time.Second
	// The live workers leave the group for a moment at any error or restart. So a refused processor takes an empty
	// group over only after half as long as it has been refused, within these bounds.
	minTakeoverDelay, maxTakeoverDelay = 3 * time.Second, 30 * time.Second
)

// A Guard decides, about once a second, whether a service may work. An outage of a server leaves the decision as it is.
type Guard struct {
	Installation
	// Processor is set before the first check if the service has that role. Only then does the guard write.
	Processor bool

	log      *slog.Logger
	refusing *prometheus.GaugeVec
	verdict  atomic.Pointer[verdict]

	turn                  chan struct{} // held during a check, and guards the fields below
	workedOn              string        // the cluster's id while the service may work
	otherSince, otherLast time.Time     // the first and the latest check in a row that found another database's members
}

// A verdict is the outcome of the latest check that got its answers.
type verdict struct {
	checked  bool
	mismatch *Mismatch
	replaced chan struct{} // closed when another takes its place
}

func (v *verdict) allows() bool { return v.checked && v.mismatch == nil }

// NewGuard returns a guard that has not checked yet, and puts it before the store's transactions.
func NewGuard(in Installation, registry prometheus.Registerer, log *slog.Logger) *Guard {
	g := &Guard{Installation: in, log: log, turn: make(chan struct{}, 1)}
	g.refusing = promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "tillwire_installation_mismatch", Help: "Whether this process refuses to work, because its database and Kafka are not of one installation.",
	}, []string{"reason"})
	g.refusing.WithLabelValues(string(OtherInstallation))
	g.refusing.WithLabelValues(string(OtherDatabase))
	g.verdict.Store(&verdict{replaced: make(chan struct{})})
	in.Store.SetGuard(g.allow)
	return g
}

// Refusal returns the mismatch for which the service serves nothing, or nil. With [NewTopic] it still serves: ingest
// takes webhooks, and the admin API takes the resume.
func (g *Guard) Refusal() error {
	if mismatch := g.verdict.Load().mismatch; mismatch != nil && mismatch.Reason != NewTopic {
		return mismatch
	}
	return nil
}

// Allows reports whether the service may work.
func (g *Guard) Allows() bool { return g.verdict.Load().allows() }

// allow checks again before it fails a transaction, so that the first one after a resume or an outage succeeds.
func (g *Guard) allow(ctx context.Context) error {
	if g.Allows() {
		return nil
	}
	if err := g.Refusal(); err != nil {
		return err
	}
	if err := g.Check(ctx); err != nil {
		return err
	}
	if mismatch := g.verdict.Load().mismatch; mismatch != nil {
		return mismatch
	}
	return nil
}

// Run checks until ctx ends.
func (g *Guard) Run(ctx context.Context) {
	retry.Every(ctx, g.log, "check the installation's identity", checkInterval, g.Check)
}

// Await checks until there is no [Guard.Refusal]. It writes nothing, so it can come before the migrations.
func (g *Guard) Await(ctx context.Context) error {
	for {
		if err := retry.Until(ctx, g.log, "check the installation's identity", func(ctx context.Context) error {
			err := g.check(ctx, false)
			if store.IsMisconfigured(err) {
				return retry.Permanent(err)
			}
			return err
		}); err != nil || g.Refusal() == nil {
			return err
		}
		select {
		case <-time.After(checkInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// While runs work whenever the service may work, until ctx ends. It ends work's context when the service may not.
func (g *Guard) While(ctx context.Context, work func(context.Context)) {
	for ctx.Err() == nil {
		v := g.verdict.Load()
		lasts, cancel := context.WithCancel(ctx)
		go func() {
			defer cancel()
			select {
			case <-v.replaced:
			case <-lasts.Done():
			}
		}()
		if v.allows() {
			work(lasts)
		}
		<-lasts.Done()
	}
}

// Check renews the decision. An error means that a server did not answer, and never that there is a mismatch.
func (g *Guard) Check(ctx context.Context) error { return g.check(ctx, g.Processor) }

func (g *Guard) check(ctx context.Context, write bool) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	r, err := g.read(ctx)
	if err != nil {
		return err
	}
	found := r.mismatch(g.workedOn)
	mismatch := g.debounce(r, found, time.Now())
	if write && found == nil && mismatch == nil && !reflect.DeepEqual(r.binding(), r.database.Binding) {
		if err := g.Store.Bind(ctx, r.database.Binding, r.binding()); err != nil {
			return err
		}
	}
	g.workedOn = ""
	if mismatch == nil {
		g.workedOn = r.topic.ClusterID
	}
	g.announce(mismatch)
	if write && mismatch != nil && mismatch.Reason == NewTopic {
		return g.Store.StopOtherTopics(ctx, r.topic.TopicID, r.topic.Partitions)
	}
	return nil
}

// debounce returns the mismatch to act on, since the group's members lag behind both a failover and a restart.
func (g *Guard) debounce(r reading, found *Mismatch, now time.Time) *Mismatch {
	before := g.verdict.Load()
	if found != nil && found.Reason == OtherDatabase {
		g.otherLast = now
		if g.otherSince.IsZero() {
			g.otherSince = now
		}
		if before.allows() && now.Sub(g.otherSince) < staleMemberTime && r.bindingMismatch(g.workedOn) == nil {
			return nil
		}
		return found
	}
	wasCopy := before.mismatch != nil && before.mismatch.Reason == OtherDatabase
	delay := min(max(g.otherLast.Sub(g.otherSince)/2, minTakeoverDelay), maxTakeoverDelay)
	if wasCopy && len(r.members) == 0 && now.Sub(g.otherLast) < delay {
		return before.mismatch
	}
	g.otherSince = time.Time{}
	return found
}

func (g *Guard) announce(mismatch *Mismatch) {
	before := g.verdict.Load()
	if before.checked && reflect.DeepEqual(before.mismatch, mismatch) {
		return
	}
	for _, reason := range []Reason{OtherInstallation, OtherDatabase} {
		var value float64
		if mismatch != nil && mismatch.Reason == reason {
			value = 1
		}
		g.refusing.WithLabelValues(string(reason)).Set(value)
	}
	if mismatch != nil {
		g.log.Error("refusing to work: "+ErrMismatch.Error(), "reason", mismatch.Reason, "cause", mismatch.Cause, "fix", mismatch.Fix)
	} else if before.checked {
		g.log.Info("the database and Kafka are of one installation; going to work")
	}
	g.verdict.Store(&verdict{checked: true, mismatch: mismatch, replaced: make(chan struct{})})
	close(before.replaced)
}
