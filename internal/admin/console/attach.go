package console

import (
	"errors"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
)

// move is the console's name for an attachment that takes a payment from a registered order.
const move order.Action = "move"

// An attachTarget is the order that money is about to count for.
type attachTarget struct {
	Typed   string
	Order   *order.Order // as it is now; nil unless the money can go there
	Preview *preview     // nil until an order is typed
}

// previewAttachment tries the order that the user typed, and then the same without the spaces around it.
func previewAttachment(r *request, action order.Action, dryRun func(to string) (engine.Impact, error)) (t attachTarget, err error) {
	if t.Typed = r.FormValue("to"); t.Typed == "" {
		return t, nil
	}
	var impact engine.Impact
	for _, id := range slices.Compact([]string{t.Typed, strings.TrimSpace(t.Typed)}) {
		if impact, err = dryRun(id); !errors.Is(err, order.ErrNoSuchOrder) {
			break
		}
	}
	if errors.Is(err, order.ErrNoSuchOrder) {
		t.Preview = &preview{Refusal: "No order " + t.Typed + " is registered. Check its id, including capital letters."}
		return t, nil
	}
	if t.Preview, err = newPreview(string(action), impact, err, attachButton(label(string(action)))); err != nil || t.Preview.Refusal != "" {
		return t, err
	}
	target := impact.Effects[0]
	t.Order = target.Before
	if target.Order.Captured == target.Before.Captured {
		t.Preview.Effects[0].Details = slices.Insert(t.Preview.Effects[0].Details, 0, "This adds nothing to the money captured for it.")
	}
	return t, nil
}
