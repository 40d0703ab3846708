package stripetest

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	sdk "github.com/stripe/stripe-go/v85"
	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
)

// An Account holds objects and events.
type Account struct {
	mu      *sync.Mutex // the server's
	id      string
	objects map[string][]provider.JSON // by the value of "object", oldest first
}

// Put adds or replaces objects or events, given as JSON with at least "object" and "id". It panics on any other.
func (a *Account) Put(objects ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, body := range objects {
		var object provider.JSON
		if err := json.Unmarshal([]byte(body), &object); err != nil || text(object, "object") == "" || text(object, "id") == "" {
			panic("stripetest: not an object: " + body)
		}
		kind := text(object, "object")
		a.objects[kind] = append(slices.DeleteFunc(a.objects[kind], func(old provider.JSON) bool { return text(old, "id") == text(object, "id") }), object)
	}
}

// Simulate makes a step happen and lists its event. It returns the event, for a test that wants it delivered too.
func (a *Account) Simulate(step provider.Step) string {
	ev := a.SimulateUnlisted(step)
	a.Put(ev)
	return ev
}

// SimulateUnlisted is [Account.Simulate] for an event that the list gets late, by [Account.Put], or never.
// Amounts are taken as Stripe's, and the order's id goes under the metadata's order_id.
func (a *Account) SimulateUnlisted(step provider.Step) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	outcome := outcomes[step.Type]
	charge := a.object("charge", "ch_"+step.Payment, step).Text("payment_intent", step.Payment)
	var object provider.JSON
	switch kind, _, _ := strings.Cut(step.Type, "."); kind {
	case "payment":
		object = a.pay(step, charge)
	default:
		object = a.object(kind, step.Item, step).Text("payment_intent", step.Payment).Text("charge", text(charge, "id"))
		if kind == "dispute" {
			charge.Bool("disputed", true)
		}
	}
	object.Text("status", outcome.status)

	var refunded int64
	for _, refund := range a.objects["refund"] {
		if text(refund, "charge") == text(charge, "id") && text(refund, "status") != "failed" {
			refunded += gjson.ParseBytes(refund["amount"]).Int()
		}
	}
	charge.Number("amount_refunded", refunded)

	ev := provider.JSON{}.Text("object", "event").Text("id", step.EventID).Text("type", outcome.eventType).
		Text("api_version", sdk.APIVersion).Number("created", step.At.Unix()).Bool("livemode", true).
		Object("data", provider.JSON{}.Object("object", object))
	if a.id != "" {
		ev.Text("account", a.id)
	}
	return string(ev.Bytes())
}

var outcomes = map[string]struct{ eventType, status, chargeStatus string }{
	provider.PaymentPending:    {"payment_intent.processing", "processing", "pending"},
	provider.PaymentAuthorized: {"payment_intent.amount_capturable_updated", "requires_capture", "succeeded"},
	provider.PaymentSucceeded:  {"payment_intent.succeeded", "succeeded", "succeeded"},
	provider.PaymentFailed:     {"payment_intent.payment_failed", "requires_payment_method", "failed"},
	provider.PaymentCancelled:  {"payment_intent.canceled", "canceled", "failed"},
	provider.RefundSucceeded:   {"refund.created", "succeeded", ""},
	provider.RefundFailed:      {"refund.failed", "failed", ""},
	provider.DisputeOpened:     {"charge.dispute.created", "needs_response", ""},
	provider.DisputeWon:        {"charge.dispute.closed", "won", ""},
	provider.DisputeLost:       {"charge.dispute.closed", "lost", ""},
}

// pay brings an intent and its Charge to where a step leaves them, and returns the intent.
func (a *Account) pay(step provider.Step, charge provider.JSON) provider.JSON {
	intent := a.object("payment_intent", step.Payment, step).Text("latest_charge", text(charge, "id"))
	intent["payment_method_types"] = []byte(`["card"]`)
	delete(intent, "last_payment_error")
	var held, taken int64
	switch step.Type {
	case provider.PaymentAuthorized:
		held = step.Amount
	case provider.PaymentSucceeded:
		taken = step.Amount
	case provider.PaymentFailed:
		intent.Object("last_payment_error", provider.JSON{}.Text("code", "card_declined"))
	case provider.PaymentCancelled:
		intent.Number("canceled_at", step.At.Unix())
	}
	metadata := provider.JSON{}
	if step.Order != "" {
		metadata.Text("order_id", step.Order)
	}
	charge.Text("status", outcomes[step.Type].chargeStatus).Bool("captured", taken > 0).Number("amount_captured", taken).
		Object("metadata", metadata).Bool("livemode", true)
	return intent.Number("amount_capturable", held).Number("amount_received", taken).Object("metadata", metadata).Bool("livemode", true)
}

// object returns an object, which a step makes if there is none.
func (a *Account) object(kind, id string, step provider.Step) provider.JSON {
	object := a.find(kind, id)
	if object == nil {
		object = provider.JSON{}.Text("object", kind).Text("id", id).Number("created", step.At.Unix()).
			Number("amount", step.Amount).Text("currency", strings.ToLower(step.Currency))
		a.objects[kind] = append(a.objects[kind], object)
	}
	return object
}

func (a *Account) find(kind, id string) provider.JSON {
	if at := slices.IndexFunc(a.objects[kind], func(object provider.JSON) bool { return text(object, "id") == id }); at >= 0 {
		return a.objects[kind][at]
	}
	return nil
}
