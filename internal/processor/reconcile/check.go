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

// An inquiry takes some payments to their providers, and then brings the answers to the books.
type inquiry struct {
	*job
	began    time.Time
	subjects []*subject
	failure  error // of the providers that did not answer
}

// A subject is a payment that an inquiry is about, or that it turned up.
type subject struct {
	key payment.Key
	// before is the payment as it stood when the inquiry began, or nil for one that it turned up.
	before *payment.Payment
	heard  time.Time // when an event last told of it; zero if none is kept
	cart   bool      // its events show nobody trying to pay

	finding    *provider.Finding
	foundAt    *endpoint.Endpoint
	unanswered bool // a provider that may know it has failed
}

// newInquiry takes copies of payments, which stay as they are while the books move on.
func (j *job) newInquiry(ctx context.Context, payments []*payment.Payment) (*inquiry, error) {
	q := &inquiry{job: j, began: time.Now()}
	mentions, err := j.Store.Mentions(ctx, payments)
	for _, payment := range payments {
		s := &subject{key: payment.Key, before: payment, cart: true}
		for _, mention := range mentions {
			if mention.Payment == s.key && mention.Type != typeStuck {
				s.heard, s.cart = later(s.heard, mention.At), s.cart && j.onlyACart(s.key.Source, mention.Type)
			}
		}
		q.subjects = append(q.subjects, s)
	}
	return q, err
}

func (r *Reconciler) onlyACart(source, eventType string) bool {
	for _, e := range r.Endpoints {
		if teller, ok := e.Adapter.(provider.CartTeller); ok && e.Source == source {
			return teller.OnlyACart(eventType)
		}
	}
	return false
}

// ask makes calls to one endpoint's API, and keeps what they find or how they fail.
func (q *inquiry) ask(at *endpoint.Endpoint, calls func(provider.API) ([]provider.Finding, error)) {
	err := q.call(at.Name, func(api provider.API) error {
		findings, err := calls(api)
		for _, finding := range findings {
			if invalid := finding.Validate(); invalid != nil {
				err = errors.Join(err, fmt.Errorf("the API's answer: %w", invalid))
				continue
			}
			s := q.subject(payment.Key{Source: at.Source, ID: finding.Payment})
			s.finding, s.foundAt = &finding, at
		}
		return err
	})
	if err != nil {
		q.failure = errors.Join(q.failure, err)
		for _, s := range q.subjects {
			s.unanswered = s.unanswered || s.key.Source == at.Source
		}
	}
}

func (q *inquiry) subject(key payment.Key) *subject {
	if at := slices.IndexFunc(q.subjects, func(s *subject) bool { return s.key == key }); at >= 0 {
		return q.subjects[at]
	}
	s := &subject{key: key}
	q.subjects = append(q.subjects, s)
	return s
}

// conclude applies what is news, in one transaction. It does so even if some provider failed, and then
// returns that failure.
func (q *inquiry) conclude(ctx context.Context) error {
	if len(q.subjects) == 0 {
		return q.failure
	}
	var scope order.Scope
	for _, s := range q.subjects {
		scope.AddReport(s.key.Source, s.report())
	}
	err := q.committed(q.engine.Execute(ctx, scope, func(view *order.View, now time.Time) (events []event.Event, _ error) {
		for _, s := range q.subjects {
			if e := q.eventOf(s, view, now); len(e.Report.Facts) > 0 {
				events = append(events, e)
			}
		}
		return events, nil
	}))
	return cmp.Or(q.failure, err) // a provider that used up the time is the cause of both
}

func (s *subject) report() payment.Report {
	if s.finding == nil {
		return payment.Report{Payment: s.key.ID}
	}
	return s.finding.Report
}

// eventOf returns the event for a subject. It has no facts if nothing is news.
func (q *inquiry) eventOf(s *subject, view *order.View, now time.Time) event.Event {
	e := event.OfReport(event.Key{Source: s.key.Source, ID: "rec_" + rand.Text()}, typeFound, "", payment.Report{Payment: s.key.ID})
	var news []payment.Fact
	if s.finding != nil {
		e.Endpoint, news = s.foundAt.Name, view.NewFacts(s.key.Source, s.finding.Report, s.foundAt.Confirms())
	}
	p := view.Payment(s.key)
	after := p.With(news)
	if len(p.Facts) == 0 && after.ReportedStage() == payment.StagePending && (s.finding == nil || s.finding.Verdict == provider.Settled) {
		return e // a cart that no webhook told of, and that nobody is paying
	}
	// If a webhook moved the payment meanwhile, the answer may be the older of the two, and proves nothing.
	overtaken := s.before != nil && s.before.ReportedAttempt() != p.ReportedAttempt() || s.before == nil && after.AwaitsConfirmation()
	if stuck := s.isStuck(after, q.Settings, q.began); stuck != after.IsStuck() && (!stuck || !overtaken) {
		if len(news) == 0 && stuck {
			e.Type = typeStuck
		}
		news = append(news, after.Stuck(stuck, now))
	}
	e.Report.Facts = news
	return e
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
