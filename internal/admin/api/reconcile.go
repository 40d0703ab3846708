package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/pkg/admin"
)

type reconcileInput struct {
	OrderPath
	DryRun bool `query:"dry_run" doc:"Ask, but write nothing"`
}

func (a *API) reconcileOrder(ctx context.Context, in *reconcileInput) (*answer[admin.Reconciliation], error) {
	result, err := a.Reconciler.Order(ctx, in.ID, in.DryRun)
	if errors.Is(err, reconcile.ErrProvider) {
		return nil, huma.Error502BadGateway(err.Error())
	}
	return &answer[admin.Reconciliation]{result}, err
}
