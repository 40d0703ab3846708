package replay

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store/format"
)

// A Report is what a replay did, or would do. Its JSON is what `tillwire replay --json` prints.
type Report struct {
	DryRun     bool  `json:"dry_run"`
	Records    int64 `json:"records"`    // that were selected
	Unreadable int64 `json:"unreadable"` // of those, the ones that still cannot be applied
	Entered    int64 `json:"entered"`    // events that were new, or were read differently
	Replaced   int64 `json:"replaced"`   // earlier readings that were withdrawn
	Cleared    int64 `json:"cleared"`    // records that left the quarantine
	// NeedReprocess counts the events that were left out, because they are stored under another id.
	NeedReprocess int64 `json:"need_reprocess"`
	// Skipped names the readable records that were left out.
	Skipped []SkippedRecord `json:"skipped"`
	// Orders holds those whose status, money or reviews changed, by id.
	Orders []*Change `json:"orders"`

	changes order.NetChanges
}

// A SkippedRecord is one that a replay has left as it was.
type SkippedRecord struct {
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Detail    string `json:"detail"`
}

// A Change is the JSON of an [order.NetChange]. An order that is not registered has no status.
type Change struct {
	Order  string          `json:"order_id"`
	From   Snapshot        `json:"from"`
	To     Snapshot        `json:"to"`
	Opened []format.Review `json:"reviews_opened"`
	Closed []format.Review `json:"reviews_closed"`
}

// A Snapshot is the JSON of an [order.Snapshot].
type Snapshot struct {
	Status   order.Status `json:"status"`
	Currency string       `json:"currency"`
	Captured int64        `json:"captured"`
	Refunded int64        `json:"refunded"`
}

func (r *Report) add(done engine.Result) {
	r.Entered += int64(len(done.Entries))
	r.Replaced += int64(len(done.Withdrawn))
	r.changes.Add(done.Derivations)
}

func (r *Report) finish() {
	list := func(reviews []order.Review) []format.Review {
		return append([]format.Review{}, format.Reviews(reviews)...)
	}
	slices.SortFunc(r.Skipped, func(a, b SkippedRecord) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
	})
	r.Orders = []*Change{}
	for _, c := range r.changes.List() {
		r.Orders = append(r.Orders, &Change{c.OrderID, Snapshot(c.From), Snapshot(c.To), list(c.Opened), list(c.Closed)})
	}
}
