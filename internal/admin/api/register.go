package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

const (
	maxDetailBytes = 32 << 10 // it is copied into its order's local events, each of which must fit in a Kafka record
	maxDetailDepth = 32       // it is stored inside other JSON, and decoders limit the depth of the whole
)

type registerInput struct {
	OrderPath
	Body admin.Registration
}

type registerOutput struct {
	Status int
	Body   admin.Order
}

func (a *API) registerOrder(ctx context.Context, in *registerInput) (*registerOutput, error) {
	registration, fault := a.registration(admin.OrderRegistration{ID: in.ID, Registration: in.Body})
	if fault != nil {
		return nil, invalid("body."+fault.Location, fault.Message)
	}
	registered, err := a.Engine.Register(ctx, in.ID, registration)
	if err != nil {
		return nil, err
	}
	out := &registerOutput{Status: http.StatusOK}
	if registered.First {
		out.Status = http.StatusCreated
	}
	if registered.Untouched != nil {
		out.Body = orderView(store.OrderView{Order: registered.Untouched})
		return out, nil
	}
	o, err := a.getOrder(ctx, &in.OrderPath)
	if err != nil {
		return nil, err
	}
	out.Body = o.Body
	return out, nil
}

type registrations struct {
	Orders []admin.OrderRegistration `json:"orders" maxItems:"1000"`
}

type registrationResults struct {
	Results []admin.RegistrationResult `json:"results" doc:"One for each order, in the order of the request"`
}

type registerManyInput struct {
	Body registrations
}

func (a *API) registerOrders(ctx context.Context, in *registerManyInput) (*response[registrationResults], error) {
	results := make([]admin.RegistrationResult, len(in.Body.Orders))
	places := make(map[string]int, len(results))
	var valid []engine.OrderRegistration
	for i, o := range in.Body.Orders {
		registration, fault := a.registration(o)
		if _, repeated := places[o.ID]; repeated {
			results[i] = refused(o.ID, "repeated", "the request names this order earlier")
		} else if fault != nil {
			results[i] = refused(o.ID, "invalid", fault.Location+": "+fault.Message)
		} else {
			places[o.ID] = i
			valid = append(valid, engine.OrderRegistration{OrderID: o.ID, Registration: registration})
		}
	}
	registered, err := a.Engine.RegisterAll(ctx, valid)
	if err != nil {
		return nil, err
	}
	for i, o := range valid {
		results[places[o.OrderID]] = resultView(o.OrderID, registered[i])
	}
	return &response[registrationResults]{registrationResults{Results: results}}, nil
}

func resultView(id string, r engine.Registered) admin.RegistrationResult {
	_, skipped := errors.AsType[engine.SkippedError](r.Refusal)
	switch {
	case skipped:
		return refused(id, "unreadable", r.Refusal.Error())
	case errors.Is(r.Refusal, order.ErrReserved):
		return refused(id, "reserved", r.Refusal.Error())
	case r.Refusal != nil:
		return refused(id, "already_paid", r.Refusal.Error())
	case r.First:
		return admin.RegistrationResult{ID: id, Outcome: "created"}
	case r.Changed:
		return admin.RegistrationResult{ID: id, Outcome: "updated"}
	default:
		return admin.RegistrationResult{ID: id, Outcome: "unchanged"}
	}
}

func refused(id, reason, detail string) admin.RegistrationResult {
	return admin.RegistrationResult{ID: id, Outcome: "refused", Reason: reason, Detail: detail}
}

// registration checks what the schema cannot. It re-encodes the detail in the form in which it is stored, so that a
// repeated registration compares equal.
func (a *API) registration(given admin.OrderRegistration) (r order.Registration, fault *huma.ErrorDetail) {
	if err := payment.CheckOrderID(given.ID); err != nil {
		return r, &huma.ErrorDetail{Location: "id", Message: err.Error()}
	}
	currency, _ := money.Code(given.Currency)
	detail, err := json.Marshal(given.Detail)
	switch {
	case !money.Known(currency):
		return r, &huma.ErrorDetail{Location: "currency", Message: "is not an ISO 4217 code, such as USD"}
	case given.Endpoint != "" && a.Endpoints[given.Endpoint] == nil:
		return r, &huma.ErrorDetail{Location: "endpoint", Message: "is not an endpoint in the config"}
	case string(detail) == "null":
		detail = nil
	case err != nil || detail[0] != '{' || !utf8.Valid(detail):
		return r, &huma.ErrorDetail{Location: "detail", Message: "is not a JSON object"}
	case len(detail) > maxDetailBytes:
		return r, &huma.ErrorDetail{Location: "detail", Message: fmt.Sprintf("is longer than %d bytes", maxDetailBytes)}
	case jsonfield.DeeperThan(detail, maxDetailDepth):
		return r, &huma.ErrorDetail{Location: "detail", Message: fmt.Sprintf("is nested more than %d levels deep", maxDetailDepth)}
	}
	return order.Registration{
		Amount: given.Amount, Currency: currency, Endpoint: given.Endpoint, Detail: detail, PartialPayments: given.PartialPayments, Shipped: given.Shipped,
	}, nil
}
