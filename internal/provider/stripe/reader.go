package stripe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// The API's collections. They are also the kinds of lookup, and so a stored format.
const (
	intents  = "payment_intents"
	charges  = "charges"
	sessions = "checkout/sessions"
	refunds  = "refunds"
	disputes = "disputes"
)

// collectionOf returns the collection that holds a payment. Here the id's prefix is all that there is to go by.
func collectionOf(paymentID string) string {
	switch prefix, _, _ := strings.Cut(paymentID, "_"); prefix {
	case "ch", "py":
		return charges
	case "cs":
		return sessions
	default:
		return intents
	}
}

// A reader puts a payment together from the objects of one account.
type reader struct {
	*adapter
	client client
}

// payment finds the payment that an object belongs to. It finds none if the endpoint would ignore its events.
func (r reader) payment(ctx context.Context, collection, id string) ([]provider.Finding, error) {
	root, err := r.root(ctx, collection, id)
	if err != nil {
		return nil, err
	}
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
	report.Facts = slices.DeleteFunc(report.Facts, func(fact payment.Fact) bool { return fact.Kind == payment.KindRefundTotal })

	isIntent, paid := root.Text("object") == "payment_intent", charge.Text("status") == "succeeded"
	of := url.Values{"charge": {report.Payment}}
	if isIntent {
		of = url.Values{"payment_intent": {report.Payment}}
	}
	for _, part := range []struct {
		wanted     bool
		collection string
		kind       payment.Kind
	}{
		{isIntent && len(report.Orders()) == 0, sessions, payment.KindOrderRef}, // only the Session may name the order
		{paid, refunds, payment.KindRefund},                                     // even if none is counted: one may have failed
		{paid && charge.Bool("disputed"), disputes, payment.KindDispute},
	} {
		if !part.wanted {
			continue
		}
		objects, err := r.client.objects(ctx, part.collection, of)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if err := r.take(&report, object, part.kind); err != nil {
				return nil, err
			}
		}
	}
	if isIntent && paid { // only the Charge shows what a hold was for, and that a Refund is its release
		if err := r.take(&report, charge, payment.KindApproval, payment.KindRelease); err != nil {
			return nil, err
		}
	}
	return []provider.Finding{{Report: report, Verdict: verdictOn(root)}}, nil
}

// root follows an object's links to the one that its payment is named after.
func (r reader) root(ctx context.Context, collection, id string) (snapshot, error) {
	if collection == intents {
		return r.client.object(ctx, intents, id, "latest_charge")
	}
	object, err := r.client.object(ctx, collection, id)
	switch {
	case err != nil:
		return object, err
	case object.Link("payment_intent") != "":
		return r.root(ctx, intents, object.Link("payment_intent"))
	case collection != charges && object.Link("charge") != "":
		return r.root(ctx, charges, object.Link("charge"))
	default:
		return object, nil
	}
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
	for _, fact := range other.Facts {
		if slices.Contains(kinds, fact.Kind) {
			report.Facts = append(report.Facts, fact)
		}
	}
	return err
}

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
