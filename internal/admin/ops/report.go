package ops

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/admin/report"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

// Report adds up a period's movements by the days of a time zone, and by source and currency.
func (s Service) Report(ctx context.Context, period store.Span, zone *time.Location) (admin.Report, error) {
	days := report.Sums{}
	complete, err := s.Store.SumMovements(ctx, period, func(sum store.MovementSum) {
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
