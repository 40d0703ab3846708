package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// ReviewOf names a review and its order.
type ReviewOf struct{ ID, Order string }

// A Resolution asks for a decision on one review.
type Resolution struct {
	Review ReviewOf
	Seen   string // the stamp of its dry run, or empty
}

// Resolved is what came of one resolution.
type Resolved struct {
	Impact
	Refusal error
}

// Resolve accepts or dismisses reviews, as if one after another. Those of distinct orders share a transaction. One that
// is refused does not hold the others back, nor does one with a damaged row, whose refusal is a [SkippedError].
// After an error, some may have been decided.
func (e *Engine) Resolve(ctx context.Context, resolutions []Resolution, action order.Action, author order.Author) ([]Resolved, error) {
	var rounds [][]int // an order's second review is decided on what its first one left
	earlier := map[string]int{}
	for i, r := range resolutions {
		round := earlier[r.Review.Order]
		if earlier[r.Review.Order]++; round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], i)
	}
	results, how := make([]Resolved, len(resolutions)), reported()
	for _, round := range rounds {
		err := IsolateWith(how, round, func(part []int) error {
			result, err := e.resolveTogether(ctx, resolutions, part, action, author, results)
			how.Rules.Committed(result)
			return err
		}, func(i int, why error) error {
			results[i] = Resolved{Refusal: SkippedError{why}}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// resolveTogether decides the resolutions at some indexes in one transaction, and fills in their results.
func (e *Engine) resolveTogether(ctx context.Context, all []Resolution, part []int, action order.Action, author order.Author, results []Resolved) (Result, error) {
	var scope order.Scope
	for _, i := range part {
		scope.Orders = append(scope.Orders, all[i].Review.Order)
	}
	bases := make(map[int]basis, len(part))
	result, err := e.Execute(ctx, scope, func(view *order.View, now time.Time) (events []event.Event, _ error) {
		for _, i := range part {
			review := all[i].Review
			bases[i] = e.basisOf(view, fmt.Sprint(action, " ", review.ID), []string{review.Order})
			decision, err := view.Order(review.Order).Resolve(review.ID, action, author, now)
			if results[i].Refusal = cmp.Or(err, bases[i].check(all[i].Seen)); results[i].Refusal == nil {
				events = append(events, event.OfDecision(review.Order, decision))
			}
		}
		return events, nil
	})
	for _, i := range part {
		if err == nil && results[i].Refusal == nil {
			results[i].Impact = bases[i].impact(result)
		}
	}
	return result, err
}

// An Attachment asks for payments to count for a registered order.
type Attachment struct {
	Payments []payment.Key
	Order    string
	Move     bool // take them from another registered order too
	// Review is the reason, if there is one. It must still be open, so that the payments are as the operator saw them.
	Review *ReviewOf
	Seen   string // the stamp of its dry run, or empty
}

// Attach makes payments count for a registered order. That order's effect comes first.
func (e *Engine) Attach(ctx context.Context, a Attachment, author order.Author) (Impact, error) {
	scope := order.Scope{Payments: a.Payments, Orders: []string{a.Order}}
	if a.Review != nil {
		scope.Orders = append(scope.Orders, a.Review.Order)
	}
	var from basis
	result, err := e.Execute(ctx, scope, func(view *order.View, now time.Time) ([]event.Event, error) {
		if a.Review != nil {
			if err := a.checkReview(view); err != nil {
				return nil, err
			}
		}
		orders, payments := []string{a.Order}, make([]*payment.Payment, len(a.Payments))
		for i, key := range a.Payments {
			payments[i] = view.Payment(key)
			orders = append(orders, payments[i].Orders()...)
		}
		from = e.basisOf(view, fmt.Sprint(order.Attach, a.Move), orders, payments...)
		if err := from.check(a.Seen); err != nil {
			return nil, err
		}
		return a.events(view, author, now)
	})
	if err != nil {
		return Impact{}, err
	}
	return from.impact(result), nil
}

func (a Attachment) checkReview(view *order.View) error {
	reviewed := view.Order(a.Review.Order)
	// An earlier version noted an attachment only on the order that got the money.
	if attached := view.Order(a.Order).DecisionOn(a.Review.ID); attached != nil && attached.Action == order.Attach {
		return order.DecidedError{Decision: *cmp.Or(reviewed.DecisionOn(a.Review.ID), attached), Repeat: true}
	}
	_, err := reviewed.OpenReview(a.Review.ID)
	return err
}

func (a Attachment) events(view *order.View, author order.Author, now time.Time) (events []event.Event, _ error) {
	for _, key := range a.Payments {
		if view.Payment(key).OrderID == a.Order && view.Order(a.Order).Exists() {
			continue
		}
		attached, err := view.Attach(key, a.Order, a.Move, author, now)
		if err != nil {
			return nil, err
		}
		if a.Review != nil {
			attached.Decision.Review, attached.Decision.Reason = a.Review.ID, order.UnknownOrder
		}
		events = append(events, event.OfAttachment(a.Order, attached.Decision, attached.Report))
		if from := attached.Decision.OtherOrder; from != "" {
			events = append(events, event.OfDecision(from, attached.Detachment))
		}
	}
	return events, nil
}

// Amend changes an order's amount, also once it is paid. seen is the stamp of its dry run, or empty.
func (e *Engine) Amend(ctx context.Context, orderID string, amount int64, author order.Author, seen string) (Impact, error) {
	var from basis
	result, err := e.Execute(ctx, order.Scope{Orders: []string{orderID}}, func(view *order.View, now time.Time) ([]event.Event, error) {
		from = e.basisOf(view, fmt.Sprint("amend ", amount), []string{orderID})
		terms, err := view.Amend(orderID, amount, author, now)
		if err = cmp.Or(from.check(seen), err); err != nil || terms == nil {
			return nil, err
		}
		return []event.Event{event.OfTerms(event.OrderAmended, orderID, terms)}, nil
	})
	if err != nil {
		return Impact{}, err
	}
	return from.impact(result), nil
}
