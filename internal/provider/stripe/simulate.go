package stripe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

var simulations = map[string]struct{ eventType, object, status, amountField string }{
	provider.PaymentPending:    {"payment_intent.processing", "payment_intent", "processing", ""},
	provider.PaymentAuthorized: {"payment_intent.amount_capturable_updated", "payment_intent", "requires_capture", "amount_capturable"},
	provider.PaymentSucceeded:  {"payment_intent.succeeded", "payment_intent", "succeeded", "amount_received"},
	provider.PaymentFailed:     {"payment_intent.payment_failed", "payment_intent", "requires_payment_method", ""},
	provider.PaymentCancelled:  {"payment_intent.canceled", "payment_intent", "canceled", ""},
	provider.RefundSucceeded:   {"refund.created", "refund", "succeeded", ""},
	provider.RefundFailed:      {"refund.failed", "refund", "failed", ""},
	provider.DisputeOpened:     {"charge.dispute.created", "dispute", "needs_response", ""},
	provider.DisputeWon:        {"charge.dispute.closed", "dispute", "won", ""},
	provider.DisputeLost:       {"charge.dispute.closed", "dispute", "lost", ""},
}

// billingReasons has the flows that an invoice plays.
var billingReasons = map[provider.Flow]string{
	provider.FlowInvoice: "manual", provider.FlowTrial: "subscription_create", provider.FlowRenewal: "subscription_cycle",
}

// invoiceVersion is the last in which an invoice names its intent, so that one event can play a whole payment.
const invoiceVersion = "2025-02-24.acacia"

// A simulated event is in Stripe's units.
type simulated struct {
	provider.Step
	eventType, apiVersion string
	object                provider.JSON
}

func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	if _, known := simulations[step.Type]; !known {
		return provider.Message{}, fmt.Errorf("%w: Stripe has no %s", provider.ErrNoSuchStep, step.Type)
	}
	step, err := inStripesUnits(step)
	if err != nil {
		return provider.Message{}, fmt.Errorf("for Stripe, the amount %w", err)
	}
	metadata := provider.JSON{}.Text(a.settings.OrderIDKey[0], step.Order)
	for key, value := range a.settings.RequireMetadata {
		metadata.Text(key, value)
	}

	s := simulated{Step: step, apiVersion: apiVersion}
	s.object = provider.JSON{}.Text("currency", strings.ToLower(step.Currency)).Number("created", step.At.Unix())
	switch paid := step.Type == provider.PaymentSucceeded; {
	case !strings.HasPrefix(step.Type, "payment."):
		s.plain().Text("id", step.Item).Text("payment_intent", step.Payment)
	case paid && (s.has(payment.Credit) || billingReasons[s.Flow] != ""):
		err = s.invoice(metadata)
	case paid && !s.has(payment.Tip) && s.has(payment.AdjustmentKinds...):
		s.session(metadata)
	default:
		err = s.intent(metadata)
	}
	if err != nil {
		return provider.Message{}, err
	}

	body := provider.JSON{}.
		Text("id", step.EventID).
		Text("object", "event").
		Text("type", s.eventType).
		Text("api_version", s.apiVersion).
		Number("created", step.At.Unix()).
		Bool("livemode", a.live).
		Object("data", provider.JSON{}.Object("object", s.object)).
		Bytes()
	header, err := signature.Sign(signature.Stripe{}, secret, signature.Message{Time: now, Body: body})
	return provider.Message{Header: header, Body: body}, err
}

func inStripesUnits(step provider.Step) (_ provider.Step, err error) {
	from, to := money.Exponent(step.Currency), exponent(step.Currency)
	step.Adjustments = maps.Clone(step.Adjustments)
	for kind, size := range step.Adjustments {
		if step.Adjustments[kind], err = money.Rescale(size, from, to); err != nil {
			return step, err
		}
	}
	step.Amount, err = money.Rescale(step.Amount, from, to)
	return step, err
}

func (s *simulated) has(kinds ...payment.AdjustmentKind) bool {
	return slices.ContainsFunc(kinds, func(kind payment.AdjustmentKind) bool { return s.Adjustments[kind] != 0 })
}

// plain fills in what an intent, a Refund and a Dispute have in common.
func (s *simulated) plain() provider.JSON {
	simulation := simulations[s.Type]
	s.eventType = simulation.eventType
	if simulation.amountField != "" {
		s.object.Number(simulation.amountField, s.Amount)
	}
	return s.object.Text("object", simulation.object).Text("status", simulation.status).Number("amount", s.Amount)
}

func (s *simulated) intent(metadata provider.JSON) error {
	if s.has(payment.Credit) || s.has(payment.Tip, payment.Fee) && s.has(payment.Discount, payment.Tax, payment.Shipping) {
		return fmt.Errorf("%w: a Stripe intent states a tip and a fee, or else a discount, tax and shipping", provider.ErrNoSuchStep)
	}
	s.plain().Text("id", s.Payment).Object("metadata", metadata)
	s.object["payment_method_types"] = []byte(`["card"]`)
	if s.Flow == provider.FlowDelayed {
		s.object["payment_method_types"] = []byte(`["sepa_debit"]`)
	}
	if s.has(payment.AdjustmentKinds...) {
		s.object.Object("amount_details", provider.JSON{}.
			Number("discount_amount", s.Adjustments[payment.Discount]).
			Object("tax", provider.JSON{}.Number("total_tax_amount", s.Adjustments[payment.Tax])).
			Object("shipping", provider.JSON{}.Number("amount", s.Adjustments[payment.Shipping])).
			Object("tip", provider.JSON{}.Number("amount", s.Adjustments[payment.Tip])).
			Object("surcharge", provider.JSON{}.Number("amount", s.Adjustments[payment.Fee])))
	}
	return nil
}

func (s *simulated) session(metadata provider.JSON) {
	s.eventType = "checkout.session.completed"
	s.object.Text("object", "checkout.session").Text("mode", "payment").Text("status", "complete").Object("metadata", metadata).
		Number("amount_subtotal", s.PriceBefore()).Number("amount_total", s.Amount).
		Object("total_details", provider.JSON{}.
			Number("amount_discount", s.Adjustments[payment.Discount]).
			Number("amount_shipping", s.Adjustments[payment.Shipping]).
			Number("amount_tax", s.Adjustments[payment.Tax]))
	if s.has(payment.Fee) {
		s.object.Object("surcharge_cost", provider.JSON{}.Number("amount_subtotal", s.Adjustments[payment.Fee]))
	}
	if s.Amount == 0 {
		s.object.Text("id", s.Payment).Text("payment_status", "no_payment_required")
	} else {
		s.object.Text("id", "cs_"+s.Payment).Text("payment_status", "paid").Text("payment_intent", s.Payment)
	}
}

func (s *simulated) invoice(metadata provider.JSON) error {
	if s.has(payment.Tip, payment.Fee) {
		return fmt.Errorf("%w: a Stripe invoice states neither a tip nor a fee", provider.ErrNoSuchStep)
	}
	s.eventType, s.apiVersion = "invoice.paid", invoiceVersion
	credit := s.Adjustments[payment.Credit]
	s.object.Text("object", "invoice").Text("id", "in_"+s.Payment).Text("payment_intent", s.Payment).Text("status", "paid").
		Number("subtotal", s.PriceBefore()).Number("amount_shipping", s.Adjustments[payment.Shipping]).Number("total", s.Amount+credit).
		Number("starting_balance", -credit).Number("ending_balance", 0).Number("amount_due", s.Amount).Number("amount_paid", s.Amount)
	s.object["total_discount_amounts"] = fmt.Appendf(nil, `[{"amount":%d}]`, s.Adjustments[payment.Discount])
	s.object["total_tax_amounts"] = fmt.Appendf(nil, `[{"amount":%d,"inclusive":false}]`, s.Adjustments[payment.Tax])
	s.object.Text("billing_reason", cmp.Or(billingReasons[s.Flow], "manual")).Object("metadata", metadata)
	return nil
}
