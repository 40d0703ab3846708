package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store/format"
)

// ErrChanged refuses an operator's action whose stamp is not that of its dry run.
var ErrChanged = errors.New("the order or its payments have changed since the action was previewed")

// An Impact is what an operator's action did, or on a dry run would do.
type Impact struct {
	// Stamp stands for the action and all that the rules read for it. An action that is given the stamp of its dry run
	// either has the same effects or is refused with [ErrChanged].
	Stamp   string
	Effects []Effect // none if there was nothing to do
}

// An Effect is what became of one order.
type Effect struct {
	order.Derivation
	Before   *order.Order
	Payments []*payment.Payment // those that count for it afterwards
}

// Ships reports whether consumers are told to ship the order.
func (e Effect) Ships() bool {
	return slices.ContainsFunc(e.Changes, func(c order.Change) bool { return c.Ship })
}

// A basis is the locked state that an action starts from.
type basis struct {
	stamp  string
	orders []*order.Order
}

// basisOf copies some orders, and stamps them with their payments, some other payments and a description of the action.
func (e *Engine) basisOf(view *order.View, action string, orderIDs []string, payments ...*payment.Payment) (b basis) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v", action, e.policy)
	for _, id := range orderIDs {
		if slices.ContainsFunc(b.orders, func(o *order.Order) bool { return o.ID == id }) {
			continue
		}
		o := view.Order(id)
		b.orders, payments = append(b.orders, o.Clone()), slices.Concat(payments, view.PaymentsOf(id))
		// Decisions are only ever added. Their times and notes differ between a dry run of several and the real one.
		internal := o.Internal
		internal.Decisions = nil
		fmt.Fprintf(hash, "%q %d %v %d %s", id, o.Version, o.Snapshot(), len(o.Decisions), format.EncodeOrder(&internal))
	}
	for _, p := range payments {
		fmt.Fprintf(hash, "%q %q %s", p.Key, p.OrderID, format.EncodeFacts(p.Facts))
	}
	b.stamp = base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:9])
	return b
}

// check compares the stamp that an operator saw. An empty one asks for no check.
func (b basis) check(seen string) error {
	if seen != "" && seen != b.stamp {
		return ErrChanged
	}
	return nil
}

// impact picks the effects on the basis's orders out of a result, in the basis's order.
func (b basis) impact(result Result) Impact {
	impact := Impact{Stamp: b.stamp}
	for _, before := range b.orders {
		at, derived := slices.BinarySearchFunc(result.Derivations, before.ID, func(d order.Derivation, id string) int {
			return strings.Compare(d.Order.ID, id)
		})
		if derived {
			impact.Effects = append(impact.Effects, Effect{result.Derivations[at], before, result.view.PaymentsOf(before.ID)})
		}
	}
	return impact
}
