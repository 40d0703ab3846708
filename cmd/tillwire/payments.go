package main

import (
	"context"

	"github.com/tillwire/tillwire/pkg/admin"
)

type paymentsCommand struct {
	Unattached unattachedCommand    `cmd:"" default:"withargs" help:"List the payments that name no order, newest first." example:"tillwire payments unattached"`
	Find       findPaymentCommand   `cmd:"" help:"Find a payment, and its order, by any of its ids." example:"tillwire payments find pi_3Nq"`
	Attach     attachPaymentCommand `cmd:"" help:"Count a payment for a registered order." example:"tillwire payments attach stripe pi_3Nq A-1001 --note 'Paid by link'"`
}

type unattachedCommand struct{ paging }

func (c *unattachedCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.FoundPayment], error) {
		return api.UnattachedPayments(ctx, c.page())
	}, foundPaymentLayout.printList)
}

type findPaymentCommand struct {
	Payment string `arg:"" help:"The payment's id."`
}

func (c *findPaymentCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.FoundPayment], error) {
		return api.FindPayments(ctx, c.Payment)
	}, foundPaymentLayout.printList)
}

type attachPaymentCommand struct {
	Source  string `arg:"" help:"The payment's source."`
	Payment string `arg:"" help:"The payment's id."`
	Order   string `arg:"" help:"The registered order that the money is for."`
	Move    bool   `help:"Take it also from a registered order, which then gets a review."`
	remarkFlags
}

func (c *attachPaymentCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) {
		return api.AttachPayment(ctx, c.Source, c.Payment, admin.Attachment{OrderID: c.Order, Remark: c.remark(s), Move: c.Move})
	}, printOrder)
}

var foundPaymentLayout = layout[admin.FoundPayment]{
	append([]string{"FIRST SEEN", "ORDER"}, paymentLayout.heading...),
	func(p admin.FoundPayment) []string {
		return append([]string{when(p.CreatedAt), p.OrderID}, paymentLayout.row(p.Payment)...)
	},
}
