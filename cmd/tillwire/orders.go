package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/pkg/admin"
)

type ordersCommand struct {
	List       listOrdersCommand    `cmd:"" default:"withargs" help:"List orders, newest first." example:"tillwire orders list --status disputed\ntillwire orders list --currency EUR --since 2027-01-01 --until 2027-02-01"`
	Show       showOrderCommand     `cmd:"" help:"Show an order with its payments, history and reviews." example:"tillwire orders show A-1001"`
	Register   registerOrderCommand `cmd:"" help:"Register an order with its total." example:"tillwire orders register A-1001 5000 USD"`
	Amend      amendOrderCommand    `cmd:"" help:"Change an order's total, also once it is paid." example:"tillwire orders amend A-1001 6500 --note 'One more chair'"`
	Cancel     cancelOrderCommand   `cmd:"" help:"Cancel an unpaid order, permanently." example:"tillwire orders cancel A-1001"`
	Refundable refundableCommand    `cmd:"" help:"Allow or refuse refunds by a synchronous provider, such as Payme." example:"tillwire orders refundable A-1001 no"`
}

type listOrdersCommand struct {
	paging
	Status   string   `help:"Only those with this status."`
	Currency string   `help:"Only those in this currency."`
	Since    timeFlag `placeholder:"TIME" help:"Only those created from this time: RFC 3339, a date in UTC, or an age such as 36h."`
	Until    timeFlag `placeholder:"TIME" help:"Only those created before this time."`
}

func (c *listOrdersCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.OrderSummary], error) {
		filter := admin.OrderFilter{Status: strings.ToLower(c.Status), Currency: c.Currency, Since: c.Since.Time, Until: c.Until.Time}
		return api.Orders(ctx, filter, c.page())
	}, orderLayout.printList)
}

type showOrderCommand struct {
	Order string `arg:"" help:"The order's id."`
}

func (c *showOrderCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) { return api.Order(ctx, c.Order) }, printOrder)
}

type registerOrderCommand struct {
	Order           string     `arg:"" help:"The order's id."`
	Amount          minorUnits `arg:"" help:"The total in minor units: 5000 for 50.00 USD."`
	Currency        string     `arg:"" help:"An ISO 4217 code."`
	Endpoint        string     `help:"The endpoint whose provider API to query about the order."`
	PartialPayments *bool      `negatable:"" help:"The order is paid in parts, so a deposit opens no review."`
	Shipped         bool       `help:"Another system has shipped the order, so Tillwire never does. That cannot be taken back."`
}

func (c *registerOrderCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) {
		return api.RegisterOrder(ctx, c.Order, admin.Registration{
			Amount: int64(c.Amount), Currency: c.Currency, Endpoint: c.Endpoint, PartialPayments: c.PartialPayments, Shipped: c.Shipped,
		})
	}, printOrder)
}

type amendOrderCommand struct {
	Order  string     `arg:"" help:"The order's id."`
	Amount minorUnits `arg:"" help:"The new total in minor units."`
	remarkFlags
}

func (c *amendOrderCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) {
		return api.AmendOrder(ctx, c.Order, admin.Amendment{Amount: int64(c.Amount), Remark: c.remark(s)})
	}, printOrder)
}

type cancelOrderCommand struct {
	Order string `arg:"" help:"The order's id."`
}

func (c *cancelOrderCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) {
		return api.CancelOrder(ctx, c.Order)
	}, printOrder)
}

type refundableCommand struct {
	Order  string `arg:"" help:"The order's id."`
	Answer string `arg:"" enum:"yes,no" help:"yes or no."`
}

func (c *refundableCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Order, error) {
		return api.SetRefundable(ctx, c.Order, c.Answer == "yes")
	}, printOrder)
}

var orderLayout = layout[admin.OrderSummary]{
	[]string{"ORDER", "STATUS", "TOTAL", "DUE", "CAPTURED", "REFUNDED", "OUTSTANDING", "CREATED"},
	func(o admin.OrderSummary) []string {
		return []string{
			o.ID, string(o.Status), total(o.Amount, o.Currency), total(o.Due, o.Currency),
			money.Format(o.Captured, o.Currency), money.Format(o.Refunded, o.Currency), money.Format(o.Outstanding, o.Currency), when(o.CreatedAt),
		}
	},
}

var paymentLayout = layout[admin.Payment]{
	[]string{"PAYMENT", "SOURCE", "STATUS", "CAPTURED", "REFUNDED", "DISPUTES"},
	func(p admin.Payment) []string {
		var disputes []string
		for _, dispute := range p.Disputes {
			disputes = append(disputes, dispute.Status)
		}
		return []string{
			p.ID, p.Source, p.Status,
			money.Format(p.Captured, p.Currency), money.Format(p.Refunded, p.Currency), strings.Join(disputes, ", "),
		}
	},
}

var changeLayout = layout[admin.Change]{
	[]string{"VERSION", "CHANGE", "FROM", "TO", "AT"},
	func(c admin.Change) []string {
		return []string{number(c.Version), c.Type, string(c.From), string(c.To), when(c.At)}
	},
}

func printOrder(out io.Writer, o admin.Order) {
	orderLayout.print(out, []admin.OrderSummary{o.OrderSummary})
	if o.Historical {
		fmt.Fprintln(out, "\nIt is historical, so Tillwire never ships it.")
	}
	if !o.Refundable {
		fmt.Fprintln(out, "\nThe shop has made it non-refundable.")
	}
	printBill(out, o)
	paymentLayout.printSection(out, o.Payments)
	changeLayout.printSection(out, o.History)
	reviewLayout.printSection(out, o.Reviews)
	decisionLayout.printSection(out, o.Decisions)
}

// printBill prints nothing for an order that costs what was registered, and is paid in one go.
func printBill(out io.Writer, o admin.Order) {
	if len(o.Adjustments)+len(o.Amendments) == 0 && !o.PartialPayments {
		return
	}
	var rows [][]string
	for _, a := range o.Adjustments {
		rows = append(rows, []string{strings.ToUpper(a.Kind[:1]) + a.Kind[1:], money.Format(a.Amount, o.Currency)})
	}
	fmt.Fprintln(out)
	printTable(out, append(rows, []string{"Due", total(o.Due, o.Currency)}, []string{"Outstanding", money.Format(o.Outstanding, o.Currency)})...)
	layout[admin.Amended]{[]string{"AMENDED", "FROM", "TO", "BY", "NOTE"}, func(a admin.Amended) []string {
		return []string{when(a.At), money.Format(a.From, o.Currency), money.Format(a.To, o.Currency), a.By, a.Note}
	}}.printSection(out, o.Amendments)
}
