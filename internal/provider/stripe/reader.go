package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// What a Session or an invoice adds to the payment that it is a part of.
var orderAndPriceKinds = []payment.Kind{
	payment.KindOrderRef, payment.KindRenewal, payment.KindTrial, payment.KindUnusedKey, payment.KindAlias, payment.KindReference,
	payment.KindPrice, payment.KindAdjustment, payment.KindConversion, payment.KindDelayed, payment.KindSuccessTime,
}

// A reader puts a payment together from the objects of one account.
type reader struct {
	*adapter
	client client
}

// payments finds the payment that an object belongs to, or all of an invoice's. It finds none if the endpoint would
// ignore its events.
func (r reader) payments(ctx context.Context, collection, id string) (findings []provider.Finding, err error) {
	all, err := r.follow(ctx, collection, id, parts{})
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		found, err := r.payment(ctx, p)
		if err != nil {
			return findings, err
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

func (r reader) payment(ctx context.Context, p parts) ([]provider.Finding, error) {
	root := p.root
	if root.Has("livemode") && root.Bool("livemode") != r.live {
		return nil, errors.New("the API's key is of the other mode, live or test, than the config's")
	}
	charge := root
	if root.Text("object") != "charge" {
		charge.Object = root.Object.Object("latest_charge")
	}
	// An attempt that has ended keeps its own time, which decides whether it is the order's latest.
	switch root.Text("status") {
	case "canceled":
		root.at = cmp.Or(root.UnixTime("canceled_at"), root.at)
	case "expired":
		root.at = cmp.Or(root.UnixTime("expires_at"), root.at)
	case "requires_payment_method", "failed":
		root.at = cmp.Or(charge.UnixTime("created"), root.at)
	}

	report, ignored, err := r.read(root)
	switch {
	case err != nil:
		return nil, err
	case ignored == provider.UnknownStatus:
		return []provider.Finding{{Report: payment.Report{Payment: root.Text("id")}, Verdict: provider.Unclear}}, nil
	case ignored != "":
		return nil, nil
	}
	// The refunds are all listed singly below, which says more than their total.
	report.Facts = without(report.Facts, payment.KindRefundTotal)

	stage := report.Facts[0].Stage
	if len(report.Orders()) == 0 || stage == payment.StageSucceeded || stage == payment.StageAuthorized || p.invoice != nil {
		if err := r.takeOrderAndPrice(ctx, &report, p); err != nil {
			return nil, err
		}
	}
	if charge.Text("status") == "succeeded" {
		if err := r.takeReturns(ctx, &report, root, charge); err != nil {
			return nil, err
		}
	}
	return []provider.Finding{{Report: report, Verdict: verdictOn(root)}}, nil
}

// takeOrderAndPrice adds what only a payment's Session or invoice may say.
func (r reader) takeOrderAndPrice(ctx context.Context, report *payment.Report, p parts) error {
	// A shop that has no Checkout need not let its key read Sessions, if its intents name their orders.
	if err := r.complete(ctx, &p); err != nil && (!isRefusal(err) || len(report.Orders()) == 0) {
		return err
	}
	if p.session != nil {
		if err := r.take(report, *p.session, orderAndPriceKinds...); err != nil {
			return err
		}
	}
	if p.invoice != nil {
		if err := r.takeInvoice(report, p); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(report.Facts, func(f payment.Fact) bool { return f.Kind == payment.KindOrderRef || f.Kind == payment.KindRenewal }) {
		report.Facts = without(report.Facts, payment.KindUnusedKey)
	}
	return nil
}

// takeInvoice adds an invoice's facts, and its attempt where the intent's does not show how it ended: it was written
// off, or was paid outside Stripe, wholly or in part.
func (r reader) takeInvoice(report *payment.Report, p parts) error {
	invoice, ignored, err := r.read(*p.invoice)
	if err != nil || ignored != "" {
		return err
	}
	own, billed := &report.Facts[0], invoice.Facts[0]
	switch {
	case own.Stage == payment.StageCancelled, billed.Stage != payment.StagePending && own.Captured == 0 && own.Stage != payment.StageAuthorized:
		*own = billed
	case billed.Captured > own.Captured && len(intentsThatPaid(p.invoice.Object)) <= 1:
		billed.At = own.At // or the intent's own events, with their smaller amount, would be the newer
		*own = billed
		addFacts(report, invoice.Facts, []payment.Kind{payment.KindCapture})
	}
	addFacts(report, invoice.Facts, orderAndPriceKinds)
	return nil
}

// takeReturns adds the refunds and disputes of a payment whose Charge has succeeded.
func (r reader) takeReturns(ctx context.Context, report *payment.Report, root, charge snapshot) error {
	isIntent := root.Text("object") == "payment_intent"
	of := url.Values{"charge": {report.Payment}}
	if isIntent {
		of = url.Values{"payment_intent": {report.Payment}}
	}
	collections := []string{refunds} // even if none is counted: one may have failed
	if charge.Bool("disputed") {
		collections = append(collections, disputes)
	}
	for _, collection := range collections {
		objects, err := r.client.objects(ctx, collection, of)
		if err != nil {
			return err
		}
		for _, object := range objects {
			other, _, err := r.read(object)
			if err != nil {
				return err
			}
			report.Facts = append(report.Facts, without(other.Facts, payment.KindAlias)...)
		}
	}
	if !isIntent {
		return nil
	}
	// Only the Charge shows what a hold was for, and that a Refund is its release.
	return r.take(report, charge, payment.KindApproval, payment.KindRelease)
}

func (r reader) read(object snapshot) (payment.Report, provider.Ignored, error) {
	report, ignored := r.report(object)
	if err := object.Err(); err != nil {
		return report, ignored, fmt.Errorf("the API's answer: %w", err)
	}
	return report, ignored, nil
}

// take adds to a report what another of the payment's objects says of some kinds.
func (r reader) take(report *payment.Report, object snapshot, kinds ...payment.Kind) error {
	other, _, err := r.read(object)
	addFacts(report, other.Facts, kinds)
	return err
}

func addFacts(report *payment.Report, facts []payment.Fact, kinds []payment.Kind) {
	for _, fact := range facts {
		if slices.Contains(kinds, fact.Kind) && !slices.Contains(report.Facts, fact) {
			report.Facts = append(report.Facts, fact)
		}
	}
}

func without(facts []payment.Fact, kind payment.Kind) []payment.Fact {
	return slices.DeleteFunc(facts, func(fact payment.Fact) bool { return fact.Kind == kind })
}

// verdictOn calls an open invoice final, since nobody is paying it yet.
func verdictOn(root snapshot) provider.Verdict {
	switch status := root.Text("status"); {
	case status == "processing", status == "requires_capture", status == "pending",
		status == "complete" && root.Text("payment_status") == "unpaid",
		status == "succeeded" && root.Has("captured") && !root.Bool("captured") && !root.Bool("refunded"):
		return provider.InProgress
	default:
		return provider.Final
	}
}
