package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/pkg/admin"
)

type reviewsCommand struct {
	List    listReviewsCommand  `cmd:"" default:"withargs" help:"List open reviews, newest first." example:"tillwire reviews list --reason underpaid"`
	Show    showReviewCommand   `cmd:"" help:"Show a review with its cause, its payments and what accepting it would do." example:"tillwire reviews show rev_8f2c"`
	Accept  acceptCommand       `cmd:"" help:"Allow a forbidden transition, or accept a shortfall, in one review or many." example:"tillwire reviews accept rev_8f2c --note 'Short by the bank fee'"`
	Dismiss dismissCommand      `cmd:"" help:"Close reviews and leave their orders as they are." example:"tillwire reviews dismiss rev_8f2c rev_41d0 --note 'Refunded by hand'"`
	Attach  attachReviewCommand `cmd:"" help:"Count an unknown order's payments for a registered order." example:"tillwire reviews attach rev_8f2c A-1001"`
}

type listReviewsCommand struct {
	paging
	Order  string `help:"Only this order's."`
	Reason string `help:"Only those with this reason."`
}

func (c *listReviewsCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Review], error) {
		return api.Reviews(ctx, admin.ReviewFilter{OrderID: c.Order, Reason: strings.ToLower(c.Reason)}, c.page())
	}, reviewLayout.printList)
}

type showReviewCommand struct {
	Review string `arg:"" help:"The review's id."`
}

func (c *showReviewCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.ReviewCase, error) {
		return api.Review(ctx, c.Review)
	}, printReview)
}

// remarkFlags holds the flags of every decision.
type remarkFlags struct {
	Note string `help:"Why. It is kept in the order's timeline."`
	By   string `placeholder:"NAME" help:"Who decides. Default: USER."`
}

func (r remarkFlags) remark(s *session) admin.Remark {
	return admin.Remark{By: cmp.Or(r.By, s.processEnv.Get("USER")), Note: r.Note}
}

type resolveArgs struct {
	Reviews []string `arg:"" name:"review" help:"The ids of up to 1,000 reviews."`
	remarkFlags
}

func (r resolveArgs) resolve(ctx context.Context, s *session, action string) error {
	api, err := s.admin()
	if err != nil {
		return err
	}
	resolution := admin.Resolution{Action: action, Remark: r.remark(s)}
	if len(r.Reviews) == 1 {
		review, err := api.ResolveReview(ctx, r.Reviews[0], resolution)
		if err != nil {
			return err
		}
		return show(s, review, printReview)
	}
	resolved, err := api.ResolveReviews(ctx, admin.Resolutions{IDs: r.Reviews, Resolution: resolution})
	if err != nil {
		return err
	}
	if err := show(s, resolved, func(out io.Writer, r admin.ResolvedReviews) { resolvedLayout.print(out, r.Results) }); err != nil {
		return err
	}
	undecided := slices.DeleteFunc(resolved.Results, func(r admin.ResolvedReview) bool {
		return r.Outcome == action+"ed" || r.Decision != nil && r.Decision.Action == action
	})
	if len(undecided) > 0 {
		return fmt.Errorf("reviews that were not %sed: %d of %d", action, len(undecided), len(r.Reviews))
	}
	return nil
}

type acceptCommand struct{ resolveArgs }

func (c *acceptCommand) Run(ctx context.Context, s *session) error {
	return c.resolve(ctx, s, "accept")
}

type dismissCommand struct{ resolveArgs }

func (c *dismissCommand) Run(ctx context.Context, s *session) error {
	return c.resolve(ctx, s, "dismiss")
}

type attachReviewCommand struct {
	Review string `arg:"" help:"The id of an unknown_order review."`
	Order  string `arg:"" help:"The registered order that the money is for."`
	remarkFlags
}

func (c *attachReviewCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) {
		return api.AttachReview(ctx, c.Review, admin.Attachment{OrderID: c.Order, Remark: c.remark(s)})
	}, printOrder)
}

var reviewLayout = layout[admin.Review]{
	[]string{"REVIEW", "ORDER", "REASON", "OPENED", "CAUSE"},
	func(r admin.Review) []string { return []string{r.ID, r.OrderID, r.Reason, when(r.OpenedAt), r.Detail} },
}

var resolvedLayout = layout[admin.ResolvedReview]{
	[]string{"REVIEW", "ORDER", "OUTCOME", "DETAIL"},
	func(r admin.ResolvedReview) []string { return []string{r.ID, r.OrderID, r.Outcome, r.Detail} },
}

var decisionLayout = layout[admin.Decision]{
	[]string{"DECIDED", "ACTION", "ON", "BY", "NOTE"},
	func(d admin.Decision) []string {
		subject := cmp.Or(d.PaymentID, d.Reason)
		switch {
		case d.OtherOrderID == "":
		case d.Action == "attach":
			subject += " from " + d.OtherOrderID
		default:
			subject += " to " + d.OtherOrderID
		}
		return []string{when(d.At), d.Action, subject, d.By, d.Note}
	},
}

func printReview(out io.Writer, review admin.ReviewCase) {
	reviewLayout.print(out, []admin.Review{review.Review})
	paymentLayout.printSection(out, review.Payments)
	switch {
	case review.Decision != nil:
		decisionLayout.printSection(out, []admin.Decision{*review.Decision})
	case review.ClosedAt != nil:
		fmt.Fprintf(out, "\nIt closed at %s, when its facts changed.\n", when(*review.ClosedAt))
	case review.IfAccepted != "":
		fmt.Fprintf(out, "\nIf it is accepted, %s.\n", printable(review.IfAccepted))
	default:
		fmt.Fprintln(out, "\nIt closes when its cause is gone, or when it is dismissed.")
	}
}
