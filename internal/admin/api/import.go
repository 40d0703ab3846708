package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/pkg/admin"
)

const (
	maxClockSkew = 5 * time.Minute
	maxZoneError = 24 * time.Hour // an export's times often have no zone
)

type importInput struct {
	Body admin.Import
}

type importResults struct {
	Results []admin.ImportResult `json:"results" doc:"One for each order, in the order of the request"`
}

func (a *API) importOrders(ctx context.Context, in *importInput) (*response[importResults], error) {
	request, err := a.newImportRequest(in.Body)
	if err != nil {
		return nil, err
	}
	results := make([]admin.ImportResult, len(in.Body.Orders))
	var valid []order.Import
	var places []int
	for i, given := range in.Body.Orders {
		if o, conflict := request.order(given); conflict != nil {
			results[i] = importRefusal(given.ID, *conflict)
		} else {
			valid, places = append(valid, o), append(places, i)
		}
	}
	imported, err := a.Engine.Import(ctx, valid, in.Body.DryRun)
	if err != nil {
		return nil, err
	}
	for i, r := range imported {
		view := resultView(valid[i].OrderID, r)
		results[places[i]] = admin.ImportResult{ID: view.ID, Outcome: view.Outcome, Detail: view.Detail}
		if conflict, ok := errors.AsType[order.ImportConflict](r.Refusal); ok {
			results[places[i]] = importRefusal(view.ID, conflict)
		}
	}
	if !in.Body.DryRun {
		a.ImportMetrics.count(results)
	}
	return &response[importResults]{importResults{results}}, nil
}

func importRefusal(id string, conflict order.ImportConflict) admin.ImportResult {
	result := admin.ImportResult{ID: id, Outcome: "refused", Detail: conflict.Detail, Field: conflict.Field}
	if conflict.Payment >= 0 {
		result.Payment = &conflict.Payment
	}
	return result
}

// An importRequest checks the orders of one request, each against those before it.
type importRequest struct {
	api        *API
	asOf       int64
	latestPaid time.Time
	sources    []string
	orders     map[string]bool
	payments   map[payment.Key]bool
}

func (a *API) newImportRequest(in admin.Import) (*importRequest, error) {
	r := &importRequest{api: a, latestPaid: time.Now().Add(maxZoneError), orders: map[string]bool{}, payments: map[payment.Key]bool{}}
	if !in.AsOf.IsZero() {
		r.asOf, r.latestPaid = in.AsOf.UnixMicro(), in.AsOf.Add(maxZoneError)
		if r.asOf <= 0 || time.Until(in.AsOf) > maxClockSkew {
			return nil, invalid("body.as_of", "is in the future, or before 1970")
		}
	}
	for _, name := range a.Endpoints.Names() {
		if source := a.Endpoints[name].Source; !slices.Contains(r.sources, source) {
			r.sources = append(r.sources, source)
		}
	}
	for _, source := range in.OtherSources {
		if payment.CheckID(source) != nil || strings.ContainsAny(source, " /") || strings.EqualFold(source, event.LocalSource) {
			return nil, invalid("body.other_sources", "takes names without spaces or slashes, other than "+event.LocalSource)
		}
		r.sources = append(r.sources, source)
	}
	return r, nil
}

func (r *importRequest) order(given admin.ImportedOrder) (o order.Import, _ *order.ImportConflict) {
	registration, fault := r.api.registration(admin.OrderRegistration{
		ID: given.ID, Registration: admin.Registration{Amount: given.Amount, Currency: given.Currency, PartialPayments: given.PartialPayments, Shipped: given.Shipped},
	})
	if fault != nil {
		return o, &order.ImportConflict{Payment: -1, Field: fault.Location, Detail: "it " + fault.Message}
	}
	if r.orders[given.ID] {
		return o, &order.ImportConflict{Payment: -1, Field: "id", Detail: "the request names this order earlier"}
	}
	r.orders[given.ID] = true

	o = order.Import{OrderID: given.ID, Registration: registration}
	for i, p := range given.Payments {
		imported, field, problem := r.payment(p)
		if problem != "" {
			return o, &order.ImportConflict{Payment: i, Field: field, Detail: problem}
		}
		o.Payments = append(o.Payments, imported)
	}
	return o, nil
}

func (r *importRequest) payment(given admin.ImportedPayment) (p order.ImportedPayment, field, problem string) {
	p = order.ImportedPayment{Key: payment.Key{Source: r.source(given.Source), ID: given.ID}, Captured: given.Captured, Refunded: given.Refunded, AsOf: r.asOf}
	if !given.PaidAt.IsZero() {
		p.PaidAt = given.PaidAt.UnixMicro()
	}
	switch err := payment.CheckID(given.ID); {
	case p.Key.Source == "":
		return p, "source", fmt.Sprintf("it is none of %s, so no webhook would meet this payment; if that is intended, list it under the other sources",
			strings.Join(r.sources, ", "))
	case err != nil:
		return p, "id", "it " + err.Error()
	case r.payments[p.Key]:
		return p, "id", "the request names this payment earlier"
	case given.Refunded > given.Captured:
		return p, "refunded", "it is more than was captured"
	case given.PaidAt.After(r.latestPaid):
		return p, "paid_at", "it is later than the time as of which the totals hold"
	}
	r.payments[p.Key] = true
	return p, "", ""
}

// source returns the source that a name stands for in any letter case, or nothing.
func (r *importRequest) source(name string) string {
	if slices.Contains(r.sources, name) {
		return name
	}
	if at := slices.IndexFunc(r.sources, func(source string) bool { return strings.EqualFold(source, name) }); at >= 0 {
		return r.sources[at]
	}
	return ""
}
