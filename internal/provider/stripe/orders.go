package stripe

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const (
	// orderReferenceKey, in order_id_key, stands for that field of an intent. It is not read unasked, since Stripe
	// fills it with ids of its own for Checkout and invoices.
	orderReferenceKey = "payment_details.order_reference"
	maxCustomFields   = 20 // Stripe allows 4
)

// An orderRef is the order that an object names.
type orderRef struct {
	id     string
	byShop bool // the buyer cannot have chosen it
}

// orderOf returns the order that an object names. A renewal names none but its own.
func (a *adapter) orderOf(object jsonfield.Object) orderRef {
	kind, keys := object.Text("object"), a.settings.OrderIDKey
	if isRenewal(object) {
		if a.settings.Renewals == renewalsAreOrders && signed(object, "total") >= 0 && a.hasRequiredMetadata(object) {
			return orderRef{id: object.Text("id")}
		}
		return orderRef{}
	}
	for _, metadata := range metadataOf(object) {
		if id := keys.First(metadata.ID); id != "" {
			return orderRef{id, true}
		}
	}
	switch {
	case kind == "invoice":
		return orderRef{id: keys.First(customFields(object, "name"))}
	case kind == "checkout.session" && !a.settings.NoClientReference && object.Text("client_reference_id") != "":
		return orderRef{id: object.Text("client_reference_id")}
	case kind == "checkout.session":
		return orderRef{id: keys.First(customFields(object, "key"))}
	case kind == "payment_intent" && slices.Contains(keys, orderReferenceKey) && !isMadeByStripe(object):
		return orderRef{id: object.Object("payment_details").Text("order_reference")}
	default:
		return orderRef{}
	}
}

// metadataOf returns the metadata that may name an object's order, the nearest first. That of a Refund or Dispute is
// its own, not the payment's.
func metadataOf(object jsonfield.Object) []jsonfield.Object {
	switch object.Text("object") {
	case "payment_intent", "charge":
		return []jsonfield.Object{object.Object("metadata")}
	case "checkout.session":
		return []jsonfield.Object{object.Object("metadata"), object.Object("invoice_creation").Object("invoice_data").Object("metadata")}
	case "invoice":
		if object.Text("billing_reason") == "manual" && !isRenewal(object) { // its subscription's would name the first order
			return []jsonfield.Object{object.Object("metadata")}
		}
		return []jsonfield.Object{object.Object("metadata"), subscriptionDetails(object).Object("metadata")}
	default:
		return nil
	}
}

// customFields returns a reader of the custom fields of an invoice or a Session, which call their names differently.
func customFields(object jsonfield.Object, nameField string) func(name string) string {
	fields := object.Objects("custom_fields", maxCustomFields)
	return func(name string) string {
		for _, field := range fields {
			if field.Text(nameField) == name {
				return cmp.Or(field.Text("value"), field.Object(field.Text("type")).Text("value"))
			}
		}
		return ""
	}
}

func (a *adapter) hasRequiredMetadata(object jsonfield.Object) bool {
	for key, want := range a.settings.RequireMetadata {
		if !slices.ContainsFunc(metadataOf(object), func(metadata jsonfield.Object) bool { return metadata.ID(key) == want }) {
			return false
		}
	}
	return true
}

// orderFacts returns what a snapshot says about its payment's order. Its first fact is the attempt, if it has one.
func (s snapshot) orderFacts(order orderRef, first payment.Fact) []payment.Fact {
	switch renewal := isRenewal(s.Object); {
	case renewal && order.id != "":
		return []payment.Fact{payment.RenewalOrder(order.id, s.rounded(signed(s.Object, "total")), s.at)}
	case renewal:
		return []payment.Fact{payment.Renewal()}
	case order.byShop && first.Stage == payment.StageSucceeded && first.Amount == 0 && s.beginsTrial():
		return []payment.Fact{payment.OrderRef(order.id), payment.Trial(order.id)}
	case order.id != "":
		return []payment.Fact{payment.OrderRef(order.id)}
	case first.Kind == payment.KindAttempt && (first.Stage == payment.StageSucceeded || first.Stage == payment.StageAuthorized):
		return payment.UnusedKeys(keysOf(metadataOf(s.Object)...))
	default:
		return nil
	}
}

// beginsTrial reports whether a subscription starts with nothing to pay, and no discount is the cause.
func (s snapshot) beginsTrial() bool {
	if s.Text("object") == "invoice" {
		return s.Text("billing_reason") == "subscription_create" && signed(s.Object, "subtotal") == 0 && s.invoiceDiscounts() == 0
	}
	return s.Text("mode") == "subscription" && s.Object.Object("total_details").Count("amount_discount") == 0 &&
		(s.Count("amount_subtotal") == 0 || s.Text("payment_status") == "no_payment_required")
}

func keysOf(metadata ...jsonfield.Object) (keys []string) {
	const most = 100 // Stripe allows 50 in each
	for _, object := range metadata {
		if parsed := gjson.ParseBytes(object.Raw()); parsed.IsObject() {
			parsed.ForEach(func(key, _ gjson.Result) bool {
				keys = append(keys, key.Str)
				return len(keys) < most
			})
		}
	}
	return keys
}
