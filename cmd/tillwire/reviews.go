package main

import (
	"context"
	"strings"

	"github.com/tillwire/tillwire/pkg/admin"
)

type reviewsCommand struct {
	List listReviewsCommand `cmd:"" default:"withargs" help:"List open reviews, newest first."`
}

type listReviewsCommand struct {
	paging
	Order  string `help:"Only this order's."`
	Reason string `help:"Only those with this reason."`
}

func (c *listReviewsCommand) Run(ctx context.Context, s *session) error {
	return ask(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Review], error) {
		return api.Reviews(ctx, admin.ReviewFilter{OrderID: c.Order, Reason: strings.ToLower(c.Reason)}, c.page())
	}, reviewLayout.printList)
}

var reviewLayout = layout[admin.Review]{
	[]string{"REVIEW", "ORDER", "REASON", "OPENED", "CAUSE"},
	func(r admin.Review) []string { return []string{r.ID, r.OrderID, r.Reason, when(r.OpenedAt), r.Detail} },
}
