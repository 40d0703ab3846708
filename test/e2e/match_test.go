package e2e

// Providers' reports are held against the movements.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const balanceHeader = "created_utc,reporting_category,currency,gross,fee,payment_intent_id,charge_id,customer_facing_amount,customer_facing_currency,payment_metadata[order_id]\n"

// match returns the result, and its differences in a line.
func (s *system) match(arguments string) (gjson.Result, string) {
	s.t.Helper()
	s.drain()
	r := s.tillwire("match --json " + arguments)
	result := gjson.Parse(r.stdout)
	var differences []string
	for _, d := range result.Get("differences").Array() {
		differences = append(differences, fmt.Sprint(d.Get("order_id"), " ", d.Get("kind"), " ", d.Get("problem")))
	}
	if !result.Exists() || (r.err != nil) != (differences != nil) {
		s.t.Fatalf("tillwire %s: %v\n%s%s", r.line, r.err, r.stdout, r.stderr)
	}
	slices.Sort(differences)
	return result, strings.Join(differences, ", ")
}

func inCurrency(currency string, step provider.Step) provider.Step {
	step.Currency = currency
	return step
}

func TestAStripeReportIsMatched(t *testing.T) {
	s := newSystem(t).start()
	s.send("stripe",
		on("01 00:00:05", total, paid("first")), on("31 23:59:00", total, paid("last")),
		on("10 12:00:00", total, paid("refunded")), on("11 12:00:00", 700, step(provider.RefundSucceeded, "refunded")),
		on("10 12:00:00", total, paid("short")), on("10 12:00:00", total, paid("only-here")),
		on("10 12:00:00", 3000, paid("partly-captured")),
		on("10 12:00:00", total, paid("disputed")), on("20 12:00:00", total, step(provider.DisputeOpened, "disputed")),
		on("10 12:00:00", total, paid("lost")), on("20 12:00:00", total, step(provider.DisputeLost, "lost")),
		on("10 12:00:00", total, paid("won")), on("12 12:00:00", total, step(provider.DisputeLost, "won")),
		inCurrency("JPY", on("10 12:00:00", 700, paid("yen"))), inCurrency("EUR", on("10 12:00:00", total, paid("converted"))),
		on("31 23:58:00", total, paid("in-the-next-report")))
	s.tillwire("import " + s.file(importHeader+"by-charge,5000,USD,stripe,ch_old,5000,0,2026-01-05\nearlier,5000,USD,stripe,pay_earlier,5000,0,2025-12-31T23:59:59Z\n"+
		"december,5000,USD,stripe,pay_december,5000,700,2025-12-01"))
	s.register("right")
	s.tillwire("payments attach stripe pay_first right")

	path := s.file(balanceHeader + `2026-01-01 00:00:01,charge,usd,50.00,1.75,pay_earlier
2026-01-01 00:00:06,charge,usd,50.00,1.75,pay_first
2026-01-05 00:00:00,charge,usd,50.00,1.75,pi_unknown_here,ch_old
2026-01-10 12:00:00,charge,usd,50.00,0,pay_refunded
2026-01-11 12:00:00,refund,usd,-3.00,0,pay_refunded
2026-01-11 12:00:00,refund,usd,-4.00,0,pay_refunded
2026-01-10 12:00:00,charge,usd,49.00,0,pay_short
2026-01-10 12:00:00,charge,usd,50.00,0,pay_missed,,,,=missed
2026-01-15 12:00:00,refund,usd,-7.00,0,pay_december
2026-01-10 12:00:00,charge,usd,50.00,0,pay_partly-captured
2026-01-10 12:00:00,partial_capture_reversal,usd,-20.00,0,pay_partly-captured
2026-01-10 12:00:00,charge,usd,50.00,0,pay_disputed
2026-01-20 12:00:00,dispute,usd,-50.00,15.00,pay_disputed
2026-01-10 12:00:00,charge,usd,50.00,0,pay_lost
2026-01-10 12:00:00,charge,usd,4.61,0,pay_yen,,700,jpy
2026-01-10 12:00:00,charge,usd,54.10,0,pay_converted
2026-01-10 12:00:00,charge,usd,50.00,0,pay_won
2026-01-12 12:00:00,dispute,usd,-50.00,0,pay_won
2026-01-25 12:00:00,dispute_reversal,usd,50.00,0,pay_won
2026-01-31 23:59:01,charge,usd,50.00,0,pay_last
2026-01-15 00:00:00,fee,usd,-2.00,0
2026-01-16 00:00:00,payout,usd,-300.00,0
2026-01-17 00:00:00,climate_order,usd,-1.00,0
`)
	result, differences := s.match("--endpoint stripe " + path)
	Equal(t, "the differences", differences,
		"=missed capture missing_here, lost chargeback missing_there, only-here capture missing_there, short capture amount, won chargeback missing_here")
	Equal(t, "the counts", result.Get("[rows,matched,not_compared,undecided]").Raw, `[23,17,1,["pay_in-the-next-report"]]`)
	Equal(t, "the rest", result.Get("[fees.0.amount,payouts.0.amount,other_rows]").Raw,
		`[2225,30000,[{"type":"climate_order","known":false,"rows":1,"net":{"amount":-100,"currency":"USD"}}]]`)
	Contains(t, "the CSV", s.tillwire("match --csv --endpoint stripe "+path).stdout, "pay_missed,'=missed,missing_here,capture,2026-01-10T12:00:00Z,9,50.00,USD,,")

	result, differences = s.match("--endpoint stripe --since 2026-01-11 --until 2026-01-12 " + path)
	Equal(t, "one day", differences+result.Get("[matched,outside_period]").Raw, "[2,21]")

	s.tillwire("match --endpoint stripe " + s.file("balance_transaction_id,created_utc,currency,gross,reporting_category\n")).
		failsWith("line 1: the header lacks these columns: payment_intent_id or charge_id")
	s.tillwire("match --endpoint stripe " + s.file(balanceHeader+"2026-01-01,charge,jpy,7.50,0,pi_1")).failsWith("line 2, column gross: it has more decimals")
	s.tillwire("match --endpoint hmac " + path).failsWith("no report")
}

func TestWhatAReportHasAndTillwireLacksIsFetched(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	api.SimulateUnlisted(paid("A"))
	s.start().register("A")
	path := s.file(balanceHeader + anHourAgo.UTC().Format("2006-01-02 15:04:05") + ",charge,usd,50.00,0,,ch_pay_A")
	_, differences := s.match("--endpoint stripe " + path)
	Equal(t, "before", differences, " capture missing_here")
	_, differences = s.match("--endpoint stripe --fetch-missing " + path)
	Equal(t, "after", differences+s.story("A"), "paid")
}

func TestAdyensReportsAreMatched(t *testing.T) {
	s := newSystem(t)
	s.Config = "endpoints: {adyen: {provider: adyen, capture: automatic, accounts: [Shop], secrets: [{env: KEY}]}}"
	s.Env["KEY"] = strings.Repeat("ab", 32)
	s.startProcessor()
	s.tillwire("import " + s.file(importHeader+"A,5000,USD,adyen,P1,5000,700,2026-01-10T12:00:00Z\nB,2000,JPY,adyen,P2,2000,0,2026-01-10T12:00:00Z"))

	result, differences := s.match("--endpoint adyen " + s.file(
		`Merchant Account;Psp Reference;Merchant Reference;Creation Date;TimeZone;Type;Gross Currency;Gross Debit (GC);Gross Credit (GC);Net Currency;Net Debit (NC);Net Credit (NC);Markup (NC)
Shop;P1;A;2026-01-10 04:00:00;PST;Settled;USD;;50;USD;;49,89;,11
Shop;P1;A;2026-01-11 04:00:00;PST;Refunded;USD;7,00;;USD;7,00
Shop;P2;B;2026-01-10 04:00:00;PST;Settled;JPY;;2000;USD;;13,00
Shop;P2;B;2026-01-12 04:00:00;PST;Chargeback;JPY;2000;;USD;13,00
Other;P3;C;2026-01-10 04:00:00;PST;Settled;USD;;50;USD;;50
Shop;;;2026-01-15 04:00:00;PST;Fee;EUR;;;USD;1,80
Shop;;;2026-01-15 04:00:00;PST;MerchantPayout;EUR;;;USD;41,09
`))
	Equal(t, "the settlement details", differences, "B chargeback missing_here")
	Equal(t, "their sums", result.Get("[period.since,matched,fees.0.amount,payouts.0.amount,other_rows.0.type]").Raw,
		`["2026-01-10T12:00:00Z",3,191,4109,"of another merchant account"]`)

	path := s.file(`Psp Reference,Merchant Reference,Booking Date,TimeZone,Record Type,Main Currency,Main Amount,Payment Currency,Captured (PC),Settlement Currency,Payable (SC),Markup (SC)
P1,A,2026-01-11 17:30:00,IST,Settled,USD,49.50,USD,-50.00,USD,49.50,0.50
P1,A,2026-01-10 17:30:00,IST,Authorised,USD,50.00,USD,
P1,A,2026-01-10 17:30:00,IST,SentForSettle,USD,50.00,USD,50.00,USD,49.50,0.50
P1,A,2026-01-10 18:30:00,IST,SentForRefund,USD,7.00,USD,-7.00,USD,-7.00
P1,A,2026-01-11 18:30:00,IST,Refunded,USD,7.00,USD,7.00,USD,-7.00
P2,B,2026-01-10 17:30:00,IST,SentForSettle,USD,13.00,JPY,200,USD,13.00
`)
	s.tillwire("match --endpoint adyen " + path).failsWith("line 2, column TimeZone")
	result, differences = s.match("--endpoint adyen --time-zone Asia/Kolkata " + path)
	Equal(t, "the payment accounting", differences+result.Get("[matched,fees.0.amount]").Raw, "B capture amount[2,50]")
}
