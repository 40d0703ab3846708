package admin

import (
	"context"
	"net/http"
	"time"
)

// A Movement is one change of a payment's money. A payment's movements add up to its totals.
type Movement struct {
	ID         int64      `json:"id" doc:"A restore can change it"`
	Source     string     `json:"source"`
	PaymentID  string     `json:"payment_id"`
	OrderID    *string    `json:"order_id" doc:"null while the payment has no order"`
	Kind       string     `json:"kind" enum:"capture,refund,chargeback"`
	Amount     int64      `json:"amount" doc:"Above 0 for money to the shop. A reversal has the kind of what it reverses"`
	Currency   string     `json:"currency" doc:"The payment's own"`
	OccurredAt *time.Time `json:"occurred_at" doc:"The provider's time; null if it is unknown"`
	BookedAt   time.Time  `json:"booked_at" doc:"That, or else the best time that Tillwire has. Lists and reports go by it"`
	RecordedAt time.Time  `json:"recorded_at"`
}

// MovementFilter filters a list of movements. An empty field matches all.
type MovementFilter struct {
	OrderID, Source string
	// Since and Until bound the time of booking. A movement of exactly Until is left out.
	Since, Until time.Time
}

// Movements lists movements, the latest booked first.
func (c *Client) Movements(ctx context.Context, filter MovementFilter, page Page) (List[Movement], error) {
	query := page.query("order_id", filter.OrderID, "source", filter.Source, "since", timeFilter(filter.Since), "until", timeFilter(filter.Until))
	return call[List[Movement]](ctx, c, http.MethodGet, "/v1/movements"+query, noBody)
}

// A Report holds the sums of a period's movements.
type Report struct {
	TimeZone string     `json:"time_zone"`
	Days     []MoneySum `json:"days" doc:"By day, source and currency, in that order. Days without movements are left out"`
	Complete bool       `json:"complete" doc:"False during a catch-up, and until an upgrade has added the opening movements"`
}

// A MoneySum adds up movements in one currency. Each kind is net of its reversals.
type MoneySum struct {
	Day         string `json:"day,omitempty"`
	Source      string `json:"source,omitempty"`
	Currency    string `json:"currency"`
	Captured    int64  `json:"captured"`
	Refunded    int64  `json:"refunded"`
	ChargedBack int64  `json:"charged_back"`
	Net         int64  `json:"net" doc:"What was captured, less the other two"`
	Movements   int64  `json:"movements"`
}

// Report adds up the movements from one time to before another, by the days of an IANA time zone.
func (c *Client) Report(ctx context.Context, since, until time.Time, timeZone string) (Report, error) {
	query := Page{}.query("since", timeFilter(since), "until", timeFilter(until), "time_zone", timeZone)
	return call[Report](ctx, c, http.MethodGet, "/v1/report"+query, noBody)
}

// A PaymentRecord is a payment with all its movements.
type PaymentRecord struct {
	FoundBy string `json:"found_by" doc:"The id or alias that was asked for"`
	FoundPayment
	Delayed   bool       `json:"delayed" doc:"Its result could take days, as a bank debit's does"`
	Movements []Movement `json:"movements" doc:"The earliest first"`
}

// LookUpPayments returns a record for each of up to 1,000 ids or aliases that a source's payments have.
func (c *Client) LookUpPayments(ctx context.Context, source string, ids []string) ([]PaymentRecord, error) {
	type request struct {
		Source string   `json:"source"`
		IDs    []string `json:"ids"`
	}
	found, err := call[List[PaymentRecord]](ctx, c, http.MethodPost, "/v1/payments/lookup", &request{source, append([]string{}, ids...)})
	return found.Data, err
}
