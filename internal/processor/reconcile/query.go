package reconcile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// The types of the reconciler's events. Their source is the payment's.
const (
	typeFound = "reconciler.found" // what a provider's API said
	typeStuck = "reconciler.stuck" // only that a payment could not be settled
)

// An query takes some payments to their providers, and then brings the answers to the books.
type query struct {
	*job
	startedAt time.Time
	payments  []*queriedPayment
	failure   error // of the providers that did not answer
}

// A queriedPayment is a payment that an inquiry is about, or that it turned up.
type queriedPayment struct {
	key payment.Key
	// before is the payment as it stood when the inquiry began, or nil for one that it turned up.
	before         *payment.Payment
	lastEventAt    time.Time // when an event last told of it; zero if none is kept
	prePaymentOnly bool      // its events show nobody trying to pay

	finding   *provider.Finding
	foundBy   *endpoint.Endpoint
	apiFailed bool // a provider that may know it has failed
}

// newQuery takes copies of payments, which stay as they are while the books move on.
func (j *job) newQuery(ctx context.Context, payments []*payment.Payment) (*query, error) {
	q := &query{job: j, startedAt: time.Now()}
	lastEvents, err := j.Store.LastEvents(ctx, payments)
	for _, p := range payments {
		qp := &queriedPayment{key: p.Key, before: p, prePaymentOnly: true}
		for _, last := range lastEvents {
			if last.Payment == qp.key && last.Type != typeStuck {
				qp.lastEventAt, qp.prePaymentOnly = later(qp.lastEventAt, last.At), qp.prePaymentOnly && j.isPrePaymentEvent(qp.key.Source, last.Type)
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

// fetch makes calls to one endpoint's API, and keeps what they find or how they fail.
func (q *query) fetch(ep *endpoint.Endpoint, calls func(*provider.Client) ([]provider.Finding, error)) {
	err := q.call(ep.Name, func(api *provider.Client) error {
		findings, err := calls(api)
		for _, finding := range findings {
			if invalid := finding.Validate(); invalid != nil {
				err = errors.Join(err, fmt.Errorf("the API's answer: %w", invalid))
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

func (q *query) findOrAdd(key payment.Key) *queriedPayment {
	if i := slices.IndexFunc(q.payments, func(qp *queriedPayment) bool { return qp.key == key }); i >= 0 {
		return q.payments[i]
	}
	qp := &queriedPayment{key: key}
	q.payments = append(q.payments, qp)
	return qp
}

// commit applies what is news, in one transaction. It does so even if some provider failed, and then
// returns that failure.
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
		return events, nil
	}))
	return cmp.Or(q.failure, err) // a provider that used up the time is the cause of both
}

func (qp *queriedPayment) report() payment.Report {
	if qp.finding == nil {
		return payment.Report{Payment: qp.key.ID}
	}
	return qp.finding.Report
}

// eventOf returns the event for a subject. It has no facts if nothing is news.
func (q *query) eventOf(qp *queriedPayment, view *order.View, now time.Time) event.Event {
	e := event.OfReport(event.Key{Source: qp.key.Source, ID: "rec_" + rand.Text()}, typeFound, "", payment.Report{Payment: qp.key.ID})
	var newFacts []payment.Fact
	if qp.finding != nil {
		e.Endpoint, newFacts = qp.foundBy.Name, view.NewFacts(qp.key.Source, qp.finding.Report, qp.foundBy.Confirms())
	}
	p := view.Payment(qp.key)
	after := p.With(newFacts)
	if len(p.Facts) == 0 && after.ReportedStage() == payment.StagePending && (qp.finding == nil || qp.finding.Verdict == provider.Final) {
		return e // a cart that no webhook told of, and that nobody is paying
	}
	// If a webhook moved the payment meanwhile, the answer may be the older of the two, and proves nothing.
	overtaken := qp.before != nil && qp.before.ReportedAttempt() != p.ReportedAttempt() || qp.before == nil && after.AwaitsConfirmation()
	if stuck := qp.isStuck(after, q.Settings, q.startedAt); stuck != after.IsStuck() && (!stuck || !overtaken) {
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
