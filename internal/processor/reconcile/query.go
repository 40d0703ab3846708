package reconcile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// The types of the reconciler's events. Their source is the payment's.
const (
	typeFound = store.TypeFound    // facts from a provider's API
	typeStuck = "reconciler.stuck" // only the fact that a payment is stuck
)

// A query fetches the current state of some payments from providers' APIs, outside any transaction, and then commits
// what is new. Checks, lookups and operators' requests all run one.
type query struct {
	*job
	startedAt time.Time
	payments  []*queriedPayment
	failure   error // of the APIs that failed
	// firstEventID is the id for the first event, if no API fails. See [store.Lookup].
	firstEventID string
}

// A queriedPayment is a payment that a query started with, or that an API returned.
type queriedPayment struct {
	key payment.Key
	// before is the payment when the query started, or nil if it was first seen in an API's response.
	before         *payment.Payment
	lastEventAt    time.Time // of its latest event; zero if none is stored
	prePaymentOnly bool      // none of its events shows an attempt to pay

	finding   *provider.Finding
	foundBy   *endpoint.Endpoint
	apiFailed bool // a call to one of its source's APIs failed
}

// newQuery must be given copies of the payments, since it compares them with their later state.
func (j *job) newQuery(ctx context.Context, payments []*payment.Payment) (*query, error) {
	q := &query{job: j, startedAt: time.Now()}
	lastEvents, err := j.Store.LastEvents(ctx, payments)
	for _, p := range payments {
		qp := &queriedPayment{key: p.Key, before: p, prePaymentOnly: true}
		for _, last := range lastEvents {
			if last.Payment == qp.key && last.Type != typeStuck {
				qp.lastEventAt = later(qp.lastEventAt, last.At)
				qp.prePaymentOnly = qp.prePaymentOnly && j.isPrePaymentEvent(qp.key.Source, last.Type)
			}
		}
		q.payments = append(q.payments, qp)
	}
	return q, err
}

func (r *Reconciler) isPrePaymentEvent(source, eventType string) bool {
	for _, e := range r.Endpoints {
		if e.Source == source && e.Webhook != nil && e.Webhook.PrePaymentTypes != nil {
			return slices.Contains(e.Webhook.PrePaymentTypes, eventType)
		}
	}
	return false
}

// fetch calls one endpoint's API, and records the findings or the failure.
func (q *query) fetch(ep *endpoint.Endpoint, calls func(*provider.Client) ([]provider.Finding, error)) {
	err := q.call(ep.Name, func(api *provider.Client) error {
		findings, err := calls(api)
		for _, finding := range findings {
			if invalid := finding.Validate(); invalid != nil {
				err = errors.Join(err, provider.Unreadable(invalid))
				continue
			}
			qp := q.findOrAdd(payment.Key{Source: ep.Source, ID: finding.Payment})
			qp.finding, qp.foundBy = &finding, ep
		}
		return err
	})
	if err != nil {
		q.failure = errors.Join(q.failure, err)
		for _, qp := range q.payments {
			qp.apiFailed = qp.apiFailed || qp.key.Source == ep.Source
		}
	}
}

func (q *query) foundNothing() bool {
	return !slices.ContainsFunc(q.payments, func(qp *queriedPayment) bool { return qp.finding != nil })
}

func (q *query) findOrAdd(key payment.Key) *queriedPayment {
	if i := slices.IndexFunc(q.payments, func(qp *queriedPayment) bool { return qp.key == key }); i >= 0 {
		return q.payments[i]
	}
	qp := &queriedPayment{key: key}
	q.payments = append(q.payments, qp)
	return qp
}

// commit applies the new facts in one transaction. It does so even if some API failed, and then returns that failure.
func (q *query) commit(ctx context.Context) error {
	if len(q.payments) == 0 {
		return q.failure
	}
	var scope order.Scope
	for _, qp := range q.payments {
		scope.AddReport(qp.key.Source, qp.report())
	}
	err := q.committed(q.engine.Execute(ctx, scope, func(view *order.View, now time.Time) (events []event.Event, _ error) {
		for _, qp := range q.payments {
			if e := q.eventOf(qp, view, now); len(e.Report.Facts) > 0 {
				events = append(events, e)
			}
		}
		if len(events) > 0 && q.firstEventID != "" && q.failure == nil {
			events[0].ID = q.firstEventID
		}
		return events, nil
	}))
	if err != nil && errors.Is(q.failure, provider.ErrUnreadable) { // callers skip what is unreadable, but must repeat the commit
		return err
	}
	return cmp.Or(q.failure, err) // a provider that used up the time is the cause of both
}

func (qp *queriedPayment) report() payment.Report {
	if qp.finding == nil {
		return payment.Report{Payment: qp.key.ID}
	}
	return qp.finding.Report
}

// eventOf returns the event for one payment: the API's new facts, and a change to whether it is stuck. It may have no
// facts.
func (q *query) eventOf(qp *queriedPayment, view *order.View, now time.Time) event.Event {
	e := event.OfReport(event.Key{Source: qp.key.Source, ID: "rec_" + rand.Text()}, typeFound, "", payment.Report{Payment: qp.key.ID})
	var newFacts []payment.Fact
	if qp.finding != nil {
		e.Endpoint, newFacts = qp.foundBy.Name, view.NewFacts(qp.key.Source, qp.finding.Report, qp.foundBy.Confirms())
	}
	p := view.Payment(qp.key)
	after := p.With(newFacts)
	if len(p.Facts) == 0 && after.ReportedStage() == payment.StagePending && (qp.finding == nil || qp.finding.Verdict == provider.Final) {
		return e // an abandoned checkout that no webhook reported
	}
	if p.ReportedAttempt().Kind == "" && p.Imported().Kind == "" && after.ReportedStage() == payment.StageSucceeded {
		newFacts = append(newFacts, payment.Discovered())
	}
	// If a webhook changed the payment during the query, the response may be older than that webhook. It must not then
	// mark the payment as stuck.
	superseded := qp.before != nil && qp.before.ReportedAttempt() != p.ReportedAttempt() || qp.before == nil && after.AwaitsConfirmation()
	if stuck := qp.isStuck(after, view.Order(after.OrderID), q.Settings, q.startedAt); stuck != after.IsStuck() && (!stuck || !superseded) {
		if len(newFacts) == 0 && stuck {
			e.Type = typeStuck
		}
		newFacts = append(newFacts, after.Stuck(stuck, now))
	}
	e.Report.Facts = newFacts
	return e
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
