package ops

import (
	"context"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/admin/report"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

// Report adds up a period's movements by the days of a time zone, and by source and currency.
func (s Service) Report(ctx context.Context, period store.Span, zone *time.Location) (admin.Report, error) {
	days := report.Sums{}
	complete, err := s.Store.SumMovements(ctx, period, lastDays(period, zone), func(sum store.MovementSum) {
		part := admin.MoneySum{Day: sum.From.In(zone).Format(time.DateOnly), Source: sum.Source, Currency: sum.Currency, Net: sum.Amount, Movements: sum.Count}
		switch sum.Kind {
		case payment.MovementCapture:
			part.Captured = sum.Amount
		case payment.MovementRefund:
			part.Refunded = -sum.Amount
		case payment.MovementChargeback:
			part.ChargedBack = -sum.Amount
		}
		days.Add(part)
	})
	return admin.Report{TimeZone: zone.String(), Complete: complete, Days: days.Sorted()}, err
}

// lastDays returns the starts of a period's days, so that the database sends few rows. A period may be of any length, so they
// are those of its last year or so.
func lastDays(period store.Span, zone *time.Location) (starts []time.Time) {
	const most = 400
	year, month, day := period.Until.In(zone).Date()
	for back := range most {
		starts = append(starts, report.StartOfDay(year, month, day-back, zone))
		if !starts[back].After(period.Since) {
			break
		}
	}
	slices.Reverse(starts)
	return starts
}
