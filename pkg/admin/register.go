package admin

import (
	"context"
	"encoding/json"
	"net/http"
)

// A Registration says what an order costs.
type Registration struct {
	Amount          int64           `json:"amount" minimum:"0" maximum:"9007199254740991" doc:"The total, in minor units"`
	Currency        string          `json:"currency" doc:"An ISO 4217 code, in any letter case"`
	Endpoint        string          `json:"endpoint,omitempty" doc:"The endpoint whose provider API to query about the order"`
	Detail          json.RawMessage `json:"detail,omitempty" doc:"The fiscal receipt for Payme: an object of up to 32 KiB, passed on unchanged"`
	PartialPayments *bool           `json:"partial_payments,omitempty" doc:"It is paid in parts, so a deposit opens no review. Left out, it stays as it is"`
	Shipped         bool            `json:"shipped,omitempty" doc:"Another system has shipped it, so Tillwire never does. That cannot be taken back"`
}

// An OrderRegistration is one of many registrations.
type OrderRegistration struct {
	ID string `json:"id"`
	Registration
}

// A RegistrationResult is the result of one of many registrations.
type RegistrationResult struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome" enum:"created,unchanged,updated,refused"`
	Reason  string `json:"reason,omitempty" enum:"invalid,repeated,already_paid,reserved,unreadable" doc:"Why it was refused"`
	Detail  string `json:"detail,omitempty" doc:"The reason in plain words"`
}

// RegisterOrder registers an order with its total, and applies any payment that was held for it.
func (c *Client) RegisterOrder(ctx context.Context, id string, registration Registration) (Order, error) {
	return call[Order](ctx, c, http.MethodPut, orderPath(id), &registration)
}

// RegisterOrders registers up to 1,000 orders in one transaction. An order that is refused is no error, and
// does not hold the others back: look at each result.
func (c *Client) RegisterOrders(ctx context.Context, orders []OrderRegistration) ([]RegistrationResult, error) {
	type request struct {
		Orders []OrderRegistration `json:"orders"`
	}
	type response struct {
		Results []RegistrationResult `json:"results"`
	}
	answer, err := call[response](ctx, c, http.MethodPost, "/v1/orders", &request{append([]OrderRegistration{}, orders...)})
	return answer.Results, err
}
