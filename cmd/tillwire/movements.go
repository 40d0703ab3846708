package main

import (
	"context"
	"encoding/csv"
	"io"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/tool/pages"
	"github.com/tillwire/tillwire/pkg/admin"
)

type movementsCommand struct {
	paging
	Order    string   `help:"Only this order's."`
	Source   string   `help:"Only this source's."`
	Since    timeFlag `placeholder:"TIME" help:"Only those booked from this time: RFC 3339, a date in the time zone, or an age such as 36h."`
	Until    timeFlag `placeholder:"TIME" help:"Only those booked before this time."`
	TimeZone zoneFlag `default:"UTC" placeholder:"ZONE" help:"That of the dates in --since and --until. Default: ${default}."`
	CSV      bool     `name:"csv" help:"Print all of them as CSV, in major units."`
}

func (c *movementsCommand) Run(ctx context.Context, s *session) error {
	filter := admin.MovementFilter{OrderID: c.Order, Source: c.Source, Since: c.Since.in(c.TimeZone.Location), Until: c.Until.in(c.TimeZone.Location)}
	if !c.CSV {
		return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Movement], error) {
			return api.Movements(ctx, filter, c.page())
		}, movementLayout.printList)
	}
	api, err := s.admin()
	if err != nil {
		return err
	}
	return writeMovements(ctx, s.stdout, api, filter)
}

func orderOf(m admin.Movement) string {
	if m.OrderID == nil {
		return ""
	}
	return *m.OrderID
}

var movementLayout = layout[admin.Movement]{
	[]string{"BOOKED", "KIND", "AMOUNT", "ORDER", "SOURCE", "PAYMENT"},
	func(m admin.Movement) []string {
		return []string{when(m.BookedAt), m.Kind, money.Format(m.Amount, m.Currency), orderOf(m), m.Source, m.PaymentID}
	},
}

func writeMovements(ctx context.Context, out io.Writer, api *admin.Client, filter admin.MovementFilter) error {
	rows := [][]string{{"booked_at", "kind", "amount", "currency", "order_id", "source", "payment_id", "occurred_at", "recorded_at"}}
	fetch := func(page admin.Page) (admin.List[admin.Movement], error) { return api.Movements(ctx, filter, page) }
	return pages.Each(fetch, func(movements []admin.Movement) error {
		for _, m := range movements {
			var occurredAt string
			if m.OccurredAt != nil {
				occurredAt = csvTime(*m.OccurredAt)
			}
			rows = append(rows, []string{
				csvTime(m.BookedAt), m.Kind, money.Decimal(m.Amount, m.Currency), m.Currency,
				csvText(orderOf(m)), csvText(m.Source), csvText(m.PaymentID), occurredAt, csvTime(m.RecordedAt),
			})
		}
		err := csv.NewWriter(out).WriteAll(rows)
		rows = nil
		return err
	})
}
