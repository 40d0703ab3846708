package admin

import (
	"context"
	"net/http"
	"strconv"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// A Reconciliation is the result of querying the providers' APIs, or in a dry run what it would be.
type Reconciliation struct {
	DryRun bool         `json:"dry_run"`
	Asked  []string     `json:"asked" doc:"The endpoints whose APIs were queried; empty if none has one"`
	Events int          `json:"events" doc:"How many events were added"`
	Orders []Correction `json:"orders" doc:"Those whose status, amounts or reviews changed"`
}

// A Correction is how one order changed. The amounts are the new ones.
type Correction struct {
	OrderID  string             `json:"order_id"`
	From     orderstatus.Status `json:"from" doc:"Empty for an order that is not registered"`
	To       orderstatus.Status `json:"to"`
	Currency string             `json:"currency"`
	Captured int64              `json:"captured"`
	Refunded int64              `json:"refunded"`
	Opened   []string           `json:"opened" doc:"The reasons of the reviews that opened"`
	Closed   []string           `json:"closed" doc:"The reasons of the reviews that closed"`
}

// ReconcileOrder queries the providers' APIs about an order now, and applies the results unless this is a dry run.
// If a provider does not answer, the error is a [*Problem] of status 502.
func (c *Client) ReconcileOrder(ctx context.Context, id string, dryRun bool) (Reconciliation, error) {
	return call[Reconciliation](ctx, c, http.MethodPost, orderPath(id)+"/reconcile?dry_run="+strconv.FormatBool(dryRun), noBody)
}

// ReconcilePayment is [Client.ReconcileOrder] for one payment, which Tillwire need not know.
func (c *Client) ReconcilePayment(ctx context.Context, source, id string, dryRun bool) (Reconciliation, error) {
	return call[Reconciliation](ctx, c, http.MethodPost, paymentPath(source, id)+"/reconcile?dry_run="+strconv.FormatBool(dryRun), noBody)
}
