package admin

import (
	"context"
	"net/http"
	"time"
)

// An Import holds orders with their payments, as another system knew them.
type Import struct {
	Orders       []ImportedOrder `json:"orders" maxItems:"800" doc:"With up to 800 payments in all"`
	AsOf         time.Time       `json:"as_of,omitzero" required:"false" doc:"When the totals were true. Default: the time of each payment's first import"`
	OtherSources []string        `json:"other_sources,omitempty" maxItems:"50" doc:"Sources to take although no endpoint has them"`
	DryRun       bool            `json:"dry_run,omitempty" doc:"Only check the orders against what is stored"`
}

// An ImportedOrder is an order with all its payments. With none, it is only registered.
type ImportedOrder struct {
	ID              string            `json:"id"`
	Amount          int64             `json:"amount" minimum:"0" maximum:"9007199254740991"`
	Currency        string            `json:"currency"`
	PartialPayments *bool             `json:"partial_payments,omitempty"`
	Shipped         bool              `json:"shipped,omitempty" doc:"As in a registration: it never ships, even if it is paid later"`
	Payments        []ImportedPayment `json:"payments,omitempty" maxItems:"100"`
}

// An ImportedPayment has its running totals, in its order's currency.
type ImportedPayment struct {
	Source   string    `json:"source" doc:"That of the endpoint which gets its provider's webhooks"`
	ID       string    `json:"id" doc:"The provider's"`
	Captured int64     `json:"captured" minimum:"0" maximum:"9007199254740991"`
	Refunded int64     `json:"refunded,omitempty" minimum:"0" maximum:"9007199254740991"`
	PaidAt   time.Time `json:"paid_at,omitzero" required:"false"`
}

// An ImportResult is what came of one order. Nothing of a refused one is written.
type ImportResult struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome" enum:"created,unchanged,updated,refused"`
	Detail  string `json:"detail,omitempty" doc:"Why it was refused"`
	Payment *int   `json:"payment,omitempty" doc:"The index of the payment at fault"`
	Field   string `json:"field,omitempty" doc:"The field at fault, of that payment or else of the order"`
}

// Import imports orders in one transaction, and returns a result for each, in their order. An order that its imported
// payments cover is never shipped.
func (c *Client) Import(ctx context.Context, in Import) ([]ImportResult, error) {
	type response struct {
		Results []ImportResult `json:"results"`
	}
	in.Orders = append([]ImportedOrder{}, in.Orders...)
	answer, err := call[response](ctx, c, http.MethodPost, "/v1/import", &in)
	return answer.Results, err
}
