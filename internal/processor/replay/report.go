package replay

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
)

// A Report is what a replay did, or would do. Its JSON is what `tillwire replay --json` prints.
type Report struct {
	DryRun     bool  `json:"dry_run"`
	Records    int64 `json:"records"`    // that were selected
	Unreadable int64 `json:"unreadable"` // of those, the ones that still cannot be applied
	Entered    int64 `json:"entered"`    // events that were new, or were read differently
	Replaced   int64 `json:"replaced"`   // earlier readings that were withdrawn
	Cleared    int64 `json:"cleared"`    // records that left the quarantine
	// Orders holds those whose status, money or reviews changed, by id.
	Orders []*Change `json:"orders"`

	changes map[string]*Change
}

// A Change is what became of one order. One that is not registered has no status.
type Change struct {
	Order  string         `json:"order_id"`
	From   order.Position `json:"from"`
	To     order.Position `json:"to"`
	Opened []order.Review `json:"reviews_opened"`
	Closed []order.Review `json:"reviews_closed"`
}

func (r *Report) add(done engine.Replayed, cleared int) {
	r.Entered += int64(len(done.Entries))
	r.Replaced += int64(done.Replaced)
	r.Cleared += int64(cleared)
	if r.changes == nil {
		r.changes = map[string]*Change{}
	}
	for _, settlement := range done.Settlements {
		id := settlement.Order.ID
		if r.changes[id] == nil {
			r.changes[id] = &Change{Order: id, From: settlement.From, Opened: []order.Review{}, Closed: []order.Review{}}
		}
		change := r.changes[id]
		change.To = settlement.Order.Position()
		note(settlement.Opened, &change.Opened, &change.Closed)
		note(settlement.Closed, &change.Closed, &change.Opened)
	}
}

// note adds reviews to a list, unless they only undo what an earlier batch did.
func note(reviews []order.Review, list, opposite *[]order.Review) {
	for _, review := range reviews {
		if at := slices.IndexFunc(*opposite, func(r order.Review) bool { return r.ID == review.ID }); at >= 0 {
			*opposite = slices.Delete(*opposite, at, at+1)
		} else {
			*list = append(*list, review)
		}
	}
}

func (r *Report) finish() {
	r.Orders = []*Change{}
	for _, change := range r.changes {
		if change.From != change.To || len(change.Opened)+len(change.Closed) > 0 {
			r.Orders = append(r.Orders, change)
		}
	}
	slices.SortFunc(r.Orders, func(a, b *Change) int { return cmp.Compare(a.Order, b.Order) })
}
