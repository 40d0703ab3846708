package api

import (
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// views maps rows to their public form, and none to an empty slice.
func views[Row, View any](rows []Row, view func(Row) View) []View {
	all := make([]View, len(rows))
	for i, row := range rows {
		all[i] = view(row)
	}
	return all
}

func summaryView(o *order.Order, bill order.Bill) admin.OrderSummary {
	return admin.OrderSummary{
		ID: o.ID, Status: orderstatus.Status(o.Status), Amount: o.Amount, Currency: o.Currency,
		Captured: o.Captured, Refunded: o.Refunded, Version: o.Version, CreatedAt: o.CreatedAt.UTC(),
		Due: bill.Due, Outstanding: bill.Outstanding, Lost: bill.Lost, UpdatedAt: o.UpdatedAt(),
	}
}

func orderView(view store.OrderView) admin.Order {
	bill := view.Order.Bill(view.Payments)
	return admin.Order{
		OrderSummary: summaryView(view.Order, bill),
		Endpoint:     view.Order.Terms.Endpoint,
		Refundable:   !view.Order.Terms.NonRefundable,
		Detail:       view.Order.Terms.Detail,
		Payments:     paymentViews(view),
		History:      views(view.History, changeView),
		Reviews:      views(view.Reviews, reviewView),
		Decisions:    views(view.Order.Decisions, decisionView),
		Adjustments: views(bill.Adjustments, func(a payment.Adjustment) admin.Adjustment {
			return admin.Adjustment{Kind: string(a.Kind), Amount: a.Amount}
		}),
		Amendments:      views(view.Order.Terms.Amendments, amendmentView),
		PartialPayments: view.Order.Terms.PartialPayments,
		Historical:      view.Order.Historical,
	}
}

func amendmentView(a order.Amendment) admin.Amended {
	return admin.Amended{From: a.From, To: a.To, By: a.By, Note: a.Note, At: a.At.UTC()}
}

func paymentViews(view store.OrderView) []admin.Payment {
	return views(view.Payments, func(p *payment.Payment) admin.Payment {
		public := paymentView(p.Totals(view.Order.Currency))
		public.Transaction = view.Memos[p.Key]
		return public
	})
}

func foundPaymentView(p store.FoundPayment) admin.FoundPayment {
	return admin.FoundPayment{Payment: paymentView(p.Totals("")), OrderID: p.OrderID, CreatedAt: p.CreatedAt.UTC()}
}

func decisionView(d order.Decision) admin.Decision {
	view := admin.Decision{
		Action: string(d.Action), ReviewID: d.Review, Reason: string(d.Reason), OtherOrderID: d.OtherOrder, By: d.By, Note: d.Note, At: d.At.UTC(),
	}
	if d.Payment != nil {
		view.PaymentID = d.Payment.ID
	}
	return view
}

func paymentView(s payment.Totals) admin.Payment {
	item := func(f payment.Fact) admin.Item {
		return admin.Item{ID: f.ID, Status: string(f.Stage), Amount: f.Amount, Currency: f.Currency}
	}
	return admin.Payment{
		Source: s.Key.Source, ID: s.Key.ID, Status: string(s.Stage), Currency: s.Currency,
		Approved: s.Approved, Captured: s.Captured, Refunded: s.Refunded,
		Refunds: views(s.Refunds, item), Disputes: views(s.Disputes, item),
	}
}

func changeView(c order.Change) admin.Change {
	return admin.Change{Version: c.Version, Type: c.Type, From: orderstatus.Status(c.From), To: orderstatus.Status(c.To), At: c.At.UTC()}
}

func reviewView(r store.Review) admin.Review {
	return admin.Review{
		ID: r.ID, OrderID: r.OrderID, Reason: string(r.Reason), Cause: string(r.Cause.Code), ProposedStatus: orderstatus.Status(r.Proposed),
		Detail: r.Detail, IfAccepted: r.IfAccepted(), OpenedAt: r.OpenedAt.UTC(),
	}
}

func eventView(e store.FoundEvent) admin.Event {
	view := admin.Event{
		Source: e.Source, EventID: e.ID, Type: e.Type, Endpoint: e.Endpoint,
		ReceivedAt: e.ReceivedAt.UTC(), Outcome: string(e.Outcome), OrderID: e.OrderID,
	}
	if e.Position != nil {
		view.Partition, view.Offset = &e.Position.Partition, &e.Position.Offset
	}
	if e.Decision != nil {
		view.Decision = new(decisionView(*e.Decision))
	}
	if e.Report != nil {
		view.PaymentID = e.Report.Payment
	}
	return view
}

func rejectionView(r store.Rejection) admin.Rejection {
	view := admin.Rejection{
		Kind: r.Kind(), Endpoint: r.Endpoint, Reason: r.Reason, Detail: r.Detail,
		Count: r.Count, FirstAt: r.FirstAt.UTC(), At: r.LastAt.UTC(), Address: r.Address,
	}
	if r.Position != nil {
		view.Partition, view.Offset = &r.Position.Partition, &r.Position.Offset
	}
	if ack := r.Acknowledgement; ack != nil {
		view.Acknowledgement = &admin.Acknowledgement{At: ack.At.UTC(), By: ack.By, Note: ack.Note}
	}
	return view
}
