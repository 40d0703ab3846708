package paypal

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonapi"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// Query reads only the known payments, since PayPal cannot search for an order's. The backfill finds the others.
func (a api) Query(ctx context.Context, query provider.Query) (findings []provider.Finding, _ error) {
	for _, id := range query.IDs() {
		stored := new(payment.Payment)
		if at := slices.IndexFunc(query.Payments, func(p *payment.Payment) bool { return p.Key.ID == id }); at >= 0 {
			stored = query.Payments[at]
		}
		finding, err := a.find(ctx, id, stored)
		if errors.Is(err, provider.ErrNotFound) {
			continue
		} else if err != nil {
			return findings, err
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

// A purchase is all that the API has of one payment.
type purchase struct {
	report   payment.Report
	captures []jsonfield.Object
	refunds  []jsonfield.Object // those of its whole purchase unit
}

// find returns a payment only with its refunds and disputes. Without them it could ship the wrong order.
func (a api) find(ctx context.Context, id string, stored *payment.Payment) (provider.Finding, error) {
	p, err := a.readPurchase(ctx, id)
	if err == nil {
		err = a.addCaptures(ctx, &p, stored.Aliases())
	}
	if err != nil {
		return provider.Finding{}, err
	}
	facts := p.report.Facts
	for _, capture := range p.captures {
		if captureStages[capture.Text("status")] != payment.StageSucceeded {
			continue
		}
		more, err := a.disputesOf(ctx, capture.Text("id"))
		if err != nil {
			return provider.Finding{}, err
		}
		facts = append(facts, more...)
		for _, entity := range p.refunds {
			if linked(entity, "captures") == capture.Text("id") {
				refund, _ := readRefund(entity, capture.Text("id"), false)
				facts = append(facts, refund.Facts...)
			}
			if entity.Err() != nil {
				return provider.Finding{}, provider.Unreadable(entity.Err())
			}
		}
	}
	if len(facts) == 0 || p.hasUnexplainedRefund(stored.With(facts).Totals("")) {
		return provider.Finding{Report: payment.Report{Payment: p.report.Payment}, Verdict: provider.Unclear}, nil
	}
	return provider.FindingOf(payment.Report{Payment: p.report.Payment, Facts: withOneAttempt(facts)}), nil
}

// hasUnexplainedRefund reports whether a capture's status says that money went back, and nothing says how much. PayPal also gives
// that status during a dispute.
func (p purchase) hasUnexplainedRefund(t payment.Totals) bool {
	var least int64
	for _, capture := range p.captures {
		switch capture.Text("status") {
		case "REFUNDED":
			least = money.Add(least, amountOf(capture, "amount").Units)
		case "PARTIALLY_REFUNDED":
			least++
		}
	}
	return money.Add(t.Refunded, t.Lost) < least && !t.HasDispute(payment.StageOpen)
}

// withOneAttempt merges the facts, and gives the attempt the sum of the captures. That is what a confirmation is compared with.
func withOneAttempt(facts []payment.Fact) []payment.Fact {
	merged := new(payment.Payment).With(facts)
	for i, fact := range merged.Facts {
		if fact.Kind == payment.KindAttempt {
			merged.Facts[i].Captured = merged.Totals("").Captured
		}
	}
	return merged.Facts
}

// readPurchase reads a capture or an authorization, and then PayPal's order, which alone lists the captures and refunds.
func (a api) readPurchase(ctx context.Context, id string) (p purchase, err error) {
	entity, err := a.client.Object(ctx, "v2/payments/captures", id, nil)
	if errors.Is(err, provider.ErrNotFound) {
		if entity, err = a.client.Object(ctx, "v2/payments/authorizations", id, nil); err == nil {
			p.report, _ = a.readAuthorization(entity, jsonfield.Absent())
		}
	} else if err == nil {
		p.report, _ = a.readCapture(entity, authorizationOf(entity), jsonfield.Absent())
		p.captures = []jsonfield.Object{entity}
	}
	if err != nil {
		return p, err
	}
	p.report.Payment = cmp.Or(p.report.Payment, id)

	order, err := jsonapi.OrNothing(a.client.Object(ctx, "v2/checkout/orders", orderOf(entity), nil))
	for _, unit := range order.Objects("purchase_units", maxUnits) {
		for _, report := range a.readUnit(unit) {
			if report.Payment != id && !slices.Contains(report.Aliases(), id) {
				continue
			}
			p.report = payment.Report{Payment: report.Payment, Facts: slices.Concat(p.report.Facts, report.Facts)}
			p.refunds = unit.Object("payments").Objects("refunds", maxInUnit)
			p.captures = slices.DeleteFunc(unit.Object("payments").Objects("captures", maxInUnit), func(capture jsonfield.Object) bool {
				return !slices.Contains(report.Aliases(), capture.Text("id"))
			})
		}
	}
	return p, cmp.Or(err, provider.Unreadable(cmp.Or(entity.Err(), order.Err())))
}

// addCaptures reads those of some captures that the purchase lacks, as it does once PayPal's order is gone.
func (a api) addCaptures(ctx context.Context, p *purchase, ids []string) error {
	for _, id := range ids {
		if slices.Contains(p.report.Aliases(), id) {
			continue
		}
		entity, err := a.client.Object(ctx, "v2/payments/captures", id, nil)
		if errors.Is(err, provider.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		report, _ := a.readCapture(entity, authorizationOf(entity), jsonfield.Absent())
		if entity.Err() != nil {
			return provider.Unreadable(entity.Err())
		}
		if report.Payment == p.report.Payment { // a forged event could name another buyer's capture
			p.report.Facts, p.captures = append(p.report.Facts, report.Facts...), append(p.captures, entity)
		}
	}
	return nil
}

// disputesOf reads each of a capture's disputes, since their list has no outcomes.
func (a api) disputesOf(ctx context.Context, captureID string) (facts []payment.Fact, _ error) {
	listed, err := jsonapi.All(a.pages(ctx, disputesPath, "items", url.Values{"disputed_transaction_id": {captureID}, "page_size": {"50"}}))
	if err != nil {
		return nil, err
	}
	for _, summary := range listed {
		entity, err := a.client.Object(ctx, disputesPath, summary.Text("dispute_id"), nil)
		if errors.Is(err, provider.ErrNotFound) {
			return nil, errors.New("the API does not know a dispute that it lists")
		} else if err != nil {
			return nil, err
		}
		for _, report := range readDispute(entity, 0) {
			if report.Payment == captureID {
				facts = append(facts, report.Facts...)
			}
		}
		if entity.Err() != nil {
			return nil, provider.Unreadable(entity.Err())
		}
	}
	return facts, nil
}
