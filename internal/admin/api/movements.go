package api

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/admin/report"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type listMovementsInput struct {
	Paging
	OrderID string    `query:"order_id"`
	Source  string    `query:"source"`
	Since   time.Time `query:"since" doc:"Only movements that are booked at this time or later"`
	Until   time.Time `query:"until" doc:"Only movements that are booked before this time"`
}

func (a *API) listMovements(ctx context.Context, in *listMovementsInput) (*response[admin.List[admin.Movement]], error) {
	if !store.IsText(in.OrderID) {
		return nil, invalid("query.order_id", notText)
	}
	if !store.IsText(in.Source) {
		return nil, invalid("query.source", notText)
	}
	filter := store.MovementFilter{OrderID: in.OrderID, Source: in.Source, Booked: store.Span{Since: in.Since, Until: in.Until}}
	return list(in.Paging,
		func(page store.Page) ([]store.Movement, error) { return a.Store.Movements(ctx, filter, page) },
		func(m store.Movement) (admin.Movement, cursor) {
			return movementView(m), cursor{m.BookedAt, strconv.FormatInt(m.ID, 10)}
		})
}

func movementView(m store.Movement) admin.Movement {
	view := admin.Movement{
		ID: m.ID, Source: m.Payment.Source, PaymentID: m.Payment.ID, Kind: string(m.Kind), Amount: m.Amount, Currency: m.Currency,
		BookedAt: m.BookedAt.UTC(), RecordedAt: m.RecordedAt.UTC(),
	}
	if m.OrderID != "" {
		view.OrderID = &m.OrderID
	}
	if !m.OccurredAt.IsZero() {
		view.OccurredAt = new(m.OccurredAt.UTC())
	}
	return view
}

type reportInput struct {
	Since    time.Time `query:"since" required:"true"`
	Until    time.Time `query:"until" required:"true" doc:"A movement of exactly this time is left out"`
	TimeZone string    `query:"time_zone" default:"UTC" doc:"An IANA name, such as Europe/Berlin"`
}

func (a *API) getReport(ctx context.Context, in *reportInput) (*response[admin.Report], error) {
	zone, err := report.LoadZone(in.TimeZone)
	if err != nil {
		return nil, invalid("query.time_zone", err.Error())
	}
	if !in.Until.After(in.Since) {
		return nil, invalid("query.until", "is not after since")
	}
	sums, err := a.Report(ctx, store.Span{Since: in.Since, Until: in.Until}, zone)
	return &response[admin.Report]{sums}, err
}

type paymentIDs struct {
	Source string   `json:"source"`
	IDs    []string `json:"ids" maxItems:"1000"`
}

type lookUpPaymentsInput struct {
	Body paymentIDs
}

func (a *API) lookUpPayments(ctx context.Context, in *lookUpPaymentsInput) (*response[admin.List[admin.PaymentRecord]], error) {
	if !store.IsText(in.Body.Source) {
		return nil, invalid("body.source", notText)
	}
	records, err := a.Store.PaymentRecords(ctx, in.Body.Source, slices.DeleteFunc(in.Body.IDs, func(id string) bool { return payment.CheckID(id) != nil }))
	found := views(slices.Sorted(maps.Keys(records)), func(id string) admin.PaymentRecord {
		r := records[id]
		return admin.PaymentRecord{FoundBy: id, FoundPayment: foundPaymentView(r.FoundPayment), Delayed: r.IsDelayed(), Movements: views(r.Movements, movementView)}
	})
	return &response[admin.List[admin.PaymentRecord]]{admin.List[admin.PaymentRecord]{Data: found}}, err
}
