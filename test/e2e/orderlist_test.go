package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestOrdersAreFilteredByCurrencyAndCreation(t *testing.T) {
	s := newSystem(t).start()
	s.register("1", "3", "4", "5")
	s.tillwire("orders register 2 5000 EUR")
	s.send("hmac", paid("3"))
	s.drain()
	Exec(t, s.Database, `UPDATE orders SET created_at = ('2020-01-0' || id || 'T00:00:00Z')::timestamptz`)
	day := func(n int) time.Time { return time.Date(2020, 1, n, 5, 0, 0, 0, time.FixedZone("", 5*60*60)) }

	for filter, want := range map[admin.OrderFilter]string{
		{Currency: "eur"}:              "[2]",
		{Currency: "USD"}:              "[5 4 3 1]",
		{Currency: "JPY"}:              "[]",
		{Since: day(3)}:                "[5 4 3]",
		{Until: day(3)}:                "[2 1]",
		{Since: day(4), Until: day(2)}: "[]",
		{Status: "pending", Currency: "USD", Since: day(2), Until: day(5)}: "[4]",
	} {
		Equal(t, fmt.Sprint(filter), fmt.Sprint(pages(t,
			func(page admin.Page) (admin.List[admin.OrderSummary], error) {
				return s.API.Orders(t.Context(), filter, page)
			},
			func(o admin.OrderSummary) string { return o.ID })), want)
	}
	for query, want := range map[string]int{
		"currency=euro":                     http.StatusUnprocessableEntity,
		"currency=US%00":                    http.StatusUnprocessableEntity,
		"since=yesterday":                   http.StatusUnprocessableEntity,
		"until=2020-13-01T00:00:00Z":        http.StatusUnprocessableEntity,
		"since=0000-01-01T00:00:00%2B14:00": http.StatusOK,
		"until=9999-12-31T23:59:59-12:00":   http.StatusOK,
	} {
		Equal(t, query, s.admin(http.MethodGet, "/v1/orders?"+query, "").status, want)
	}
	s.tillwire("orders --currency eur --since 2020-01-02 --until 2020-01-03").says("2 pending 50.00 EUR")
	s.tillwire("orders --currency eur --since 2020-01-03").says("None.")
	s.tillwire("orders --until 2020-01-01").says("None.")
}

func TestPeopleSeeWhatIsDueAndOutstanding(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	coupon := paid("A")
	coupon.Amount, coupon.Adjustments = 3500, map[payment.AdjustmentKind]int64{payment.Discount: 1500}
	s.send("hmac", coupon)
	s.drain()
	s.tillwire("orders amend A 6000")

	s.tillwire("orders").says("TOTAL DUE CAPTURED REFUNDED OUTSTANDING", "A paid 60.00 USD 45.00 USD 35.00 USD 0.00 USD 10.00 USD")
	bill := []string{"Discount -15.00 USD", "Due 45.00 USD", "Outstanding 10.00 USD"}
	s.tillwire("orders show A").says(bill...)
	s.signIn(s.API.Token).get("order?id=A").says(http.StatusOK, bill[1:]...)
}
