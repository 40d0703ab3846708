package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

type reconcileInput struct {
	OrderPath
	DryRun bool `query:"dry_run" doc:"Query the APIs, but write nothing"`
}

func (a *API) reconcileOrder(ctx context.Context, in *reconcileInput) (*response[admin.Reconciliation], error) {
	result, err := a.Reconciler.Order(ctx, in.ID, in.DryRun)
	return reconciled(result, in.DryRun, err)
}

type reconcilePaymentInput struct {
	Source string `path:"source"`
	ID     string `path:"id"`
	DryRun bool   `query:"dry_run" doc:"Query the API, but write nothing"`
}

func (a *API) reconcilePayment(ctx context.Context, in *reconcilePaymentInput) (*response[admin.Reconciliation], error) {
	if err := payment.CheckID(in.ID); err != nil {
		return nil, invalid("path.id", err.Error())
	}
	result, err := a.Reconciler.Payment(ctx, payment.Key{Source: in.Source, ID: in.ID}, in.DryRun)
	return reconciled(result, in.DryRun, err)
}

func reconciled(result reconcile.Result, dryRun bool, err error) (*response[admin.Reconciliation], error) {
	if errors.Is(err, reconcile.ErrProvider) {
		return nil, huma.Error502BadGateway(err.Error())
	}
	return &response[admin.Reconciliation]{Reconciliation(result, dryRun)}, err
}

// Reconciliation returns the public form of a reconciler's result.
func Reconciliation(result reconcile.Result, dryRun bool) admin.Reconciliation {
	reason := func(review order.Review) string { return string(review.Reason) }
	return admin.Reconciliation{
		DryRun: dryRun, Asked: append([]string{}, result.Endpoints...), Events: result.Events,
		Orders: views(result.Orders, func(c order.NetChange) admin.Correction {
			return admin.Correction{
				OrderID: c.OrderID, From: orderstatus.Status(c.From.Status), To: orderstatus.Status(c.To.Status),
				Currency: c.To.Currency, Captured: c.To.Captured, Refunded: c.To.Refunded,
				Opened: views(c.Opened, reason), Closed: views(c.Closed, reason),
			}
		}),
	}
}
