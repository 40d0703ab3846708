package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

const defaultPrice = 5000

type adjustmentFlags struct {
	Discount minorUnits `help:"A coupon or an offer, which lowers the price."`
	Credit   minorUnits `help:"Credit from the customer's balance, which lowers the price."`
	Tax      minorUnits `help:"Tax that is added to the price."`
	Shipping minorUnits `help:"Shipping that is added to the price."`
	Tip      minorUnits `help:"A tip."`
	Fee      minorUnits `help:"A fee that the buyer bears."`
}

// step makes the step that the flags describe.
func (c *sendCommand) step(currency string) (provider.Step, error) {
	random := strings.ToLower(rand.Text()[:14])
	step := provider.Step{
		EventID: cmp.Or(c.ID, "evt_"+random), Type: c.Type, Flow: c.Flow,
		Order: c.Order, Payment: cmp.Or(c.Payment, "pay_"+c.Order), Item: cmp.Or(c.Item, "item_"+c.Order),
		Currency: currency, At: time.Now(),
	}
	if err := c.price(&step); err != nil {
		return step, err
	}
	flowsType := provider.PaymentSucceeded
	switch c.Flow {
	case "":
		return step, nil
	case provider.FlowInvoice:
	case provider.FlowDelayed:
		flowsType = provider.PaymentPending
	case provider.FlowRenewal: // under the first payment's id, it would take that one off its order
		step.Payment = cmp.Or(c.Payment, "pay_"+random)
	case provider.FlowTrial:
		if len(step.Adjustments) > 0 || c.Amount != nil && *c.Amount != 0 {
			return step, errors.New("--flow trial is for an amount of 0, with no adjustments")
		}
		step.Amount = 0
	default:
		return step, fmt.Errorf("--flow %q is none of invoice, trial, renewal and delayed", c.Flow)
	}
	if c.Type != flowsType {
		return step, fmt.Errorf("--flow %s goes only with %s", c.Flow, flowsType)
	}
	return step, nil
}

// price gives a step its amount and its adjustments.
func (c *sendCommand) price(step *provider.Step) error {
	a := c.Adjustments
	sizes := map[payment.AdjustmentKind]minorUnits{
		payment.Discount: a.Discount, payment.Credit: a.Credit, payment.Tax: a.Tax, payment.Shipping: a.Shipping, payment.Tip: a.Tip, payment.Fee: a.Fee,
	}
	step.Adjustments = map[payment.AdjustmentKind]int64{}
	for _, kind := range payment.AdjustmentKinds {
		switch size := sizes[kind]; {
		case size == 0:
		case size < 0 || size > payment.MaxAmount:
			return fmt.Errorf("--%s %d is not from 0 to 2^53-1; give its size, without a sign", kind, size)
		case step.Type != provider.PaymentSucceeded && step.Type != provider.PaymentAuthorized:
			return fmt.Errorf("--%s goes only with %s or %s", kind, provider.PaymentSucceeded, provider.PaymentAuthorized)
		default:
			step.Adjustments[kind] = int64(size)
		}
	}
	added := step.Amount - step.PriceBefore()
	step.Amount = defaultPrice + added
	if c.Amount != nil {
		step.Amount = int64(*c.Amount)
	}
	switch {
	case c.Amount == nil && step.Amount < 0:
		return fmt.Errorf("the adjustments take more than the default price of %d; give what the buyer pays with --amount", defaultPrice)
	case added > 0 && step.Amount < added:
		return fmt.Errorf("--amount %d is less than the %d that the adjustments add, and it must include them", step.Amount, added)
	}
	return nil
}
