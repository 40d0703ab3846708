package stripe

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// The API's collections. They are also the kinds of lookup, and so a stored format.
const (
	intents         = "payment_intents"
	charges         = "charges"
	sessions        = "checkout/sessions"
	refunds         = "refunds"
	disputes        = "disputes"
	invoices        = "invoices"
	invoicePayments = "invoice_payments"
)

// collectionOf returns the collection that holds a payment. Here the id's prefix is all that there is to go by.
func collectionOf(paymentID string) string {
	switch prefix, _, _ := strings.Cut(paymentID, "_"); prefix {
	case "ch", "py":
		return charges
	case "cs":
		return sessions
	case "in":
		return invoices
	default:
		return intents
	}
}

// The parts of a payment are the objects that have been read of it.
type parts struct {
	root             snapshot // the one that the payment is named after
	session, invoice *snapshot
}

// follow goes by an object's links to the root of its payment. An invoice may have several payments.
func (r reader) follow(ctx context.Context, collection, id string, p parts) (all []parts, err error) {
	switch collection {
	case intents:
		p.root, err = r.client.object(ctx, intents, id, "latest_charge")
		return []parts{p}, err
	case invoices:
		return r.followInvoice(ctx, id, p)
	}
	if p.root, err = r.client.object(ctx, collection, id); err != nil {
		return nil, err
	}
	object := p.root
	if collection == sessions {
		p.session = &object
	}
	switch next := paymentID(object.Object); {
	case next == "" || next == object.Text("id"):
		return []parts{p}, nil
	case next == object.Link("invoice"):
		if all, err = r.followInvoice(ctx, next, p); isRefusal(err) { // the object still says what was paid
			return []parts{p}, nil
		}
		return all, err
	case next == object.Link("charge") && collection != charges:
		return r.follow(ctx, charges, next, p)
	default:
		return r.follow(ctx, intents, next, p)
	}
}

func (r reader) followInvoice(ctx context.Context, id string, p parts) (all []parts, err error) {
	invoice, err := r.client.object(ctx, invoices, id, "payments")
	if err != nil {
		return nil, err
	}
	p.root, p.invoice = invoice, &invoice
	ids := intentsThatPaid(invoice.Object)
	if status := invoice.Text("status"); ids == nil && (status == "uncollectible" || status == "open" && invoice.Count("attempt_count") > 0) {
		// The invoice's own intent shows how the latest try went. Until there is one, another intent may yet pay.
		ids = intentsOf(invoice.Object, func(p jsonfield.Object) bool { return p.Bool("is_default") })
	}
	if ids == nil {
		return []parts{p}, nil
	}
	for _, id := range ids {
		if p.root, err = r.client.object(ctx, intents, id, "latest_charge"); err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

// complete reads a payment's Session and invoice, if it has them. An intent names neither.
func (r reader) complete(ctx context.Context, p *parts) (err error) {
	id, isIntent := p.root.Text("id"), p.root.Text("object") == "payment_intent"
	if isIntent && p.session == nil && (p.invoice == nil || subscriptionID(p.invoice.Object) == "") {
		if p.session, err = r.session(ctx, url.Values{"payment_intent": {id}}, ""); err != nil {
			return err
		}
	}
	if p.invoice == nil {
		if p.invoice, err = r.invoiceOf(ctx, *p); err != nil && !isRefusal(err) {
			return err
		}
	}
	if p.invoice == nil {
		return nil
	}
	if paidBy := intentsThatPaid(p.invoice.Object); isIntent && paidBy != nil && !slices.Contains(paidBy, id) {
		p.invoice = nil // the invoice's own intent is left over when others pay it
		return nil
	}
	if subscription := subscriptionID(p.invoice.Object); p.session == nil && subscription != "" && !isRenewal(p.invoice.Object) {
		p.session, err = r.session(ctx, url.Values{"subscription": {subscription}}, p.invoice.Text("id"))
		return err
	}
	return nil
}

// session returns the first Session that a filter gives, and that is of an invoice if one is named. It may be nil.
func (r reader) session(ctx context.Context, filter url.Values, invoiceID string) (*snapshot, error) {
	found, err := r.client.objects(ctx, sessions, filter)
	for _, session := range found {
		if invoiceID == "" || session.Link("invoice") == invoiceID {
			return &session, nil
		}
	}
	return nil, err
}

// invoiceOf returns the invoice of a Session or an intent, or nil.
func (r reader) invoiceOf(ctx context.Context, p parts) (*snapshot, error) {
	var id string
	switch {
	case p.session != nil:
		id = p.session.Link("invoice")
	case p.root.Text("object") == "payment_intent":
		found, err := r.client.objects(ctx, invoicePayments, url.Values{
			"payment[type]": {"payment_intent"}, "payment[payment_intent]": {p.root.Text("id")},
		})
		if err != nil || len(found) == 0 {
			return nil, err
		}
		id = found[0].Link("invoice")
	}
	if id == "" {
		return nil, nil
	}
	invoice, err := r.client.object(ctx, invoices, id, "payments")
	if err != nil {
		return nil, err
	}
	return &invoice, nil
}

// isRefusal reports whether the key may not read an object, or the API does not have it.
func isRefusal(err error) bool {
	status, _ := errors.AsType[provider.StatusError](err)
	return status == http.StatusForbidden || status == http.StatusNotFound || errors.Is(err, errMissing)
}
