package stripe_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func answerOf(limit time.Time, reports ...payment.Report) payment.Answer {
	var p payment.Payment
	for _, report := range reports {
		p.Merge(report.Facts, "")
	}
	return p.SucceededBefore(limit.UnixMicro())
}

func TestOnlyTheEventOfASuccessDatesIt(t *testing.T) {
	const limit, year = 100, 365 * 24 * 3600
	old := func(body string) string { return with(body, `"created":10`) }
	refundedToday := old(charge(200, "refunded", 5000, 700))
	for name, story := range map[string]struct {
		events []string
		want   payment.Answer
	}{
		"an old intent that succeeds today":    {[]string{old(intent(200, "succeeded", "succeeded", ""))}, payment.No},
		"an old hold that is captured today":   {[]string{old(charge(10, "succeeded", 0, 0)), old(charge(200, "captured", 5000, 0))}, payment.No},
		"an old Session that is paid today":    {[]string{old(session(200, "async_payment_succeeded", "paid"))}, payment.No},
		"an old success":                       {[]string{old(intent(50, "succeeded", "succeeded", ""))}, payment.Yes},
		"today's refund":                       {[]string{refundedToday}, payment.Maybe},
		"today's refund, and the old success":  {[]string{refundedToday, old(charge(10, "succeeded", 5000, 0))}, payment.Yes},
		"an update in the second of a capture": {[]string{old(charge(200, "updated", 5000, 0)), old(charge(200, "captured", 5000, 0))}, payment.No},
		"an old invoice that is edited today": {
			[]string{invoice(200, "paid", "paid", `"amount_due":5000,"status_transitions":{"paid_at":50}`)}, payment.Yes},
	} {
		Equal(t, name, answerOf(time.Unix(limit, 0), reportsOf(t, "", story.events...)...), story.want)
	}
	Equal(t, "a refund a year after its Charge", answerOf(time.Unix(year/2, 0), reportsOf(t, "", old(charge(year, "refunded", 5000, 700)))...), payment.Yes)
}

func TestTheAPIDatesASuccessByItsCharge(t *testing.T) {
	server, api := standIn(t, "")
	limit := time.Now().Add(-time.Hour)
	for i, story := range []struct {
		capture   string
		chargedAt time.Time
		want      payment.Answer
	}{
		{"automatic", limit.Add(time.Minute), payment.No},
		{"automatic", limit.Add(-time.Minute), payment.Yes},
		{"manual", limit.Add(-time.Minute), payment.Maybe},
		{"manual", limit.AddDate(-1, 0, 0), payment.Yes},
	} {
		id := fmt.Sprint("pi_", i)
		server.Put(
			fmt.Sprintf(`{"object":"payment_intent","id":%q,"created":1,"latest_charge":"ch_%d","capture_method":%q,%s,"status":"succeeded"}`, id, i, story.capture, asked),
			fmt.Sprintf(`{"object":"charge","id":"ch_%d","created":%d,"payment_intent":%q,%s,"status":"succeeded","captured":true,"payment_method_details":{"type":"card"}}`,
				i, story.chargedAt.Unix(), id, asked))
		findings, err := api.Query(t.Context(), provider.Query{Only: id})
		Must(t, err)
		Equal(t, id, answerOf(limit, findings[0].Report), story.want)
	}
}
