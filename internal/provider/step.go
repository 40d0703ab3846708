package provider

import (
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// ErrNoSuchStep says that a provider sends nothing for a type of step.
var ErrNoSuchStep = errors.New("the provider sends nothing for this step")

// A Step is something that happens to a payment, whatever its provider. Adapters simulate steps for
// `tillwire send`, the demo and tests.
type Step struct {
	EventID string
	Type    string // one of StepTypes
	Order   string
	Payment string
	Item    string // the id of the refund or dispute
	// Amount is the payment's, or the refund's or dispute's own, in ISO 4217 minor units.
	Amount   int64
	Currency string
	// Adjustments are the sizes of those that a payment's Amount includes. A provider that cannot state one of their
	// kinds returns [ErrNoSuchStep].
	Adjustments map[payment.AdjustmentKind]int64
	// Flow is empty for an ordinary payment, or else one of the webhook's [Webhook.Flows].
	Flow Flow
	At   time.Time
}

// A Flow is a way to pay that a provider reports differently from an ordinary payment.
type Flow string

// The flows. FlowDelayed goes with [PaymentPending], and the others with [PaymentSucceeded].
const (
	FlowInvoice Flow = "invoice"
	FlowTrial   Flow = "trial" // for an amount of 0
	FlowRenewal Flow = "renewal"
	FlowDelayed Flow = "delayed" // such as a bank debit
)

// AdjustmentKinds returns the kinds of the step's adjustments, without those of size 0.
func (s Step) AdjustmentKinds() []payment.AdjustmentKind {
	return slices.DeleteFunc(slices.Clone(payment.AdjustmentKinds), func(kind payment.AdjustmentKind) bool { return s.Adjustments[kind] == 0 })
}

// PriceBefore returns a payment's amount without its adjustments.
func (s Step) PriceBefore() int64 {
	price := s.Amount
	for kind, size := range s.Adjustments {
		if kind.Lowers() {
			size = -size
		}
		price -= size
	}
	return price
}

// The types of step. They are also the event types of the generic payload.
const (
	PaymentPending    = "payment.pending"
	PaymentAuthorized = "payment.authorized"
	PaymentSucceeded  = "payment.succeeded"
	PaymentFailed     = "payment.failed"
	PaymentCancelled  = "payment.cancelled"
	RefundSucceeded   = "refund.succeeded"
	RefundFailed      = "refund.failed"
	DisputeOpened     = "dispute.opened"
	DisputeWon        = "dispute.won"
	DisputeLost       = "dispute.lost"
)

// StepTypes lists the types of step.
var StepTypes = []string{
	PaymentPending, PaymentAuthorized, PaymentSucceeded, PaymentFailed, PaymentCancelled,
	RefundSucceeded, RefundFailed, DisputeOpened, DisputeWon, DisputeLost,
}
