package console

import (
	"fmt"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

// A preview puts an action's dry run into words. All of it comes from that run, and none from what the page read besides,
// so that its stamp stands for all that it says.
type preview struct {
	Action  string // the value of its button
	Stamp   string
	Button  caption
	Effects []effectView
	Refusal string // why it cannot be done, in which case it has nothing else
}

// A caption is a text around an order's id, which is kept apart because it is untrusted.
type caption struct{ Lead, OrderID, Tail string }

// An effectView says what becomes of one order.
type effectView struct {
	OrderID string
	Status  string // such as "becomes paid"
	Ships   bool
	Told    string
	Details []string
}

// newPreview takes what a dry run returned. button is called only if the action has effects.
func newPreview(action string, impact engine.Impact, err error, button func(engine.Effect) caption) (*preview, error) {
	if refusal, known := asUserError(explainRefusal(err)); known {
		return &preview{Refusal: refusal.Text}, nil
	} else if err != nil {
		return nil, err
	}
	if len(impact.Effects) == 0 {
		return &preview{Refusal: "That would change nothing: it is so already."}, nil
	}
	p := &preview{Action: action, Stamp: impact.Stamp, Button: button(impact.Effects[0])}
	for _, effect := range impact.Effects {
		p.Effects = append(p.Effects, newEffectView(effect))
	}
	return p, nil
}

func newEffectView(e engine.Effect) effectView {
	before, after := e.Before, e.Order
	v := effectView{OrderID: after.ID, Status: "stays " + statusWords(after.Status), Ships: e.Ships()}
	if before.Status != after.Status {
		v.Status = fmt.Sprintf("goes from %s to %s", statusWords(before.Status), statusWords(after.Status))
	}
	switch {
	case v.Ships:
		v.Told = "Your services are told to ship it."
	case len(e.Changes) > 0:
		v.Told = "Your services are told of the change, but not to ship it."
	default:
		v.Told = "Your services are told nothing."
	}
	figure := func(name string, from, to int64) {
		if from != to || before.Currency != after.Currency && to != 0 {
			v.Details = append(v.Details, fmt.Sprintf("%s goes from %s to %s.", name, formatMoney(from, before.Currency), formatMoney(to, after.Currency)))
		}
	}
	if before.Amount != nil && after.Amount != nil {
		figure("Its total", *before.Amount, *after.Amount)
	}
	figure("The money captured", before.Captured, after.Captured)
	figure("The money refunded", before.Refunded, after.Refunded)
	figure("The money lost to disputes", before.Lost, after.Lost)
	for _, closed := range e.Closed {
		if decision := after.DecisionOn(closed.ID); decision == nil || decision.Action == order.Detach {
			v.Details = append(v.Details, "A review closes: "+reviewTitle(string(closed.Reason))+".")
		}
	}
	for _, opened := range e.Opened {
		v.Details = append(v.Details, "A review opens: "+reviewTitle(string(opened.Cause.Code))+". "+describeCause(opened.Cause))
	}
	return v
}

func totalsAfter(e engine.Effect) []payment.Totals {
	return paymentTotals(store.OrderView{Order: e.Order, Payments: e.Payments})
}

// resolveButton names the decision that a dry run made on a review.
func resolveButton(reviewID string) func(engine.Effect) caption {
	return func(e engine.Effect) caption {
		o, amount := e.Order, "("+amountOf(e.Order, totalsAfter(e)).String()+")"
		switch decision := o.DecisionOn(reviewID); {
		case decision.Action == order.Dismiss:
			return caption{"Dismiss the review of order", o.ID, amount}
		case decision.Shortfall != nil:
			return caption{"Accept " + formatMoney(decision.Shortfall.Amount, decision.Shortfall.Currency) + " as enough for order", o.ID, ""}
		default:
			return caption{"Accept order", o.ID, amount + " as " + statusWords(o.Status)}
		}
	}
}

// attachButton names the money that a dry run gave to an order.
func attachButton(verb string) func(engine.Effect) caption {
	return func(e engine.Effect) caption {
		added := slices.DeleteFunc(totalsAfter(e), func(p payment.Totals) bool {
			return decisionsOn(e.Order, p.Key) == decisionsOn(e.Before, p.Key)
		})
		what := moneyIn(added).String()
		if len(moneyIn(added)) == 0 && len(added) > 0 {
			what = "a payment of " + formatMoney(added[0].Approved, added[0].Currency) + " that holds no money"
		}
		return caption{verb + " " + what + " to order", e.Order.ID, ""}
	}
}

func decisionsOn(o *order.Order, key payment.Key) (n int) {
	for _, decision := range o.Decisions {
		if decision.Payment != nil && *decision.Payment == key {
			n++
		}
	}
	return n
}
