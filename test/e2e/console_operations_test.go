package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

func TestHealthNamesWhoIsRejectedAndKeepsRefreshing(t *testing.T) {
	s := newSystem(t).start()
	v := s.signIn(s.API.Token)
	Exec(t, s.Database, `INSERT INTO rejections (id, first_at, last_at, count, endpoint, reason, detail, address)
		SELECT n, at, at, 5, 'standard', 'signature_missing', '', '192.0.2.' || n
		FROM unnest(ARRAY[70, 600]) n, LATERAL (SELECT now() - n * interval '1 minute') t(at)`)
	s.post("standard", s.signed("{}"))
	s.post("strpie/a-secret", s.signed("{}"))
	s.awaitRejections("signature_missing", 11)
	s.awaitRejections("unknown_endpoint", 1)
	page := v.get("?refresh=on").says(http.StatusOK,
		"6 requests rejected at standard: signature missing", "accepted no event since", "for 70 min", "runbook.md#other-rejected-requests",
		"1 request rejected at /webhooks/strpie/…: unknown endpoint", "runbook.md#a-wrong-url")
	s.tillwire("rejections").says("/webhooks/strpie/… from 127.0.0.1")
	NotContains(t, "the last hour", v.get("rejections?window=1h").text(), "192.0.2.")
	v.get("rejections?window=24h").says(http.StatusOK, "/webhooks/strpie/…", "Latest", "192.0.2.70", "192.0.2.600")

	week := page.find(`href="([^"]*)">Last 7 days`)
	Equal(t, "after a change of period", v.get(week).header.Get("Refresh"), "10")
	Equal(t, "without being asked", v.get("").header.Get("Refresh"), "")
	Exec(t, s.Database, `ALTER TABLE activity RENAME TO away`)
	Equal(t, "after an error", v.get(week).says(http.StatusServiceUnavailable).header.Get("Refresh"), "10")
}

func TestAnAcknowledgedRecordEndsItsWarningsAndCanStillBeReplayed(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("A", "B", "C")
	mend := FailWrites(t, s.Database, "events", "NEW.type = 'payment.succeeded'", "22021")
	s.send("hmac", paid("A"), paid("B"))
	first := s.awaitRejections("unreadable", 2)[0]
	v := s.signIn(tokenOf("dana"))
	v.get("").says(http.StatusOK, "2 records in quarantine at hmac: unreadable", "Since", "runbook.md#a-quarantined-record")
	form := v.get("rejections").says(http.StatusOK, "Acknowledge 2 records").hiddenFields("note", "the trigger is <known>")
	s.send("hmac", paid("C"))
	s.awaitRejections("unreadable", 3)
	s.signIn(tokenOf("support")).post("rejections").says(http.StatusForbidden, "lacks the scope operate")

	v.post("rejections", form...).says(http.StatusOK, "Acknowledged 2 records", "Acknowledge 1 record", "dana acknowledged 2 records", "the trigger is <known>")
	v.post("rejections", append(form, "note", "me too")...).says(http.StatusConflict, "Nothing was done", "me too", "dana acknowledged")
	s.processor.awaitMetric("tillwire_quarantined_records", 1)
	for _, body := range []string{`{}`, `{"all":true,"reason":"unreadable"}`, `{"partition":1}`, `{"all":true,"note":"\u0000"}`} {
		Equal(t, body, s.admin(http.MethodPost, "/v1/quarantine/acknowledge", body).status, http.StatusUnprocessableEntity)
	}
	s.tillwire("acknowledge").failsWith("give either --all")
	s.tillwire(fmt.Sprintf("acknowledge --partition %d --offset %d", *first.Partition, *first.Offset)).says("acknowledged: 0")
	s.tillwire("acknowledge --endpoint stripe").says("acknowledged: 0")
	s.tillwire("acknowledge --reason unreadable --by lee --note known").says("acknowledged: 1")
	s.tillwire("rejections").says("acknowledged by dana", "acknowledged by lee")
	s.tillwire("status").says("Records in quarantine 3 Of those, acknowledged 3")
	v.get("").says(http.StatusOK, "All is well")
	s.processor.awaitMetric("tillwire_acknowledged_records", 3)
	s.processor.awaitMetric("tillwire_quarantined_records", 0)

	mend()
	s.tillwire("replay --quarantined").says()
	Equal(t, "the replayed order", s.story("A"), "paid")
	v.get("rejections").says(http.StatusOK, "The quarantine is empty")
}

func TestDeliveriesAreRetriedPausedAndResumedInTheConsole(t *testing.T) {
	s := newSystem(t).withTokens()
	warehouse := s.withDestination()
	warehouse.Answer(receiver.Always(http.StatusInternalServerError))
	s.start().register("A", "B")
	s.send("hmac", paid("A"), paid("B"))
	s.drain()
	s.send("hmac", step(provider.RefundSucceeded, "A"))
	s.awaitDelivery(3)
	v, other := s.signIn(tokenOf("dana")), s.signIn(s.API.Token)
	v.await("deliveries", "Retry 2 failed events now").says(http.StatusOK, "warehouse Up", "Pause warehouse, and hold 3 events", "After the order's earlier event", "Ships the order", "500")
	NotContains(t, "another order's list", v.get("deliveries?order=B").text(), "order.refunded")
	NotContains(t, "a reader's page", s.signIn(tokenOf("support")).get("deliveries").body, `name="action"`)
	s.tillwire("status").says("warehouse up 3")
	act := func(by *visitor, action string, pairs ...string) webPage {
		return by.post("deliveries", append(pairs, "name", "warehouse", "action", action)...)
	}
	act(v, "retry", "of", "B").says(http.StatusOK, "next attempt of 1 event", "dana retried B")
	act(v, "retry").says(http.StatusOK, "Brought forward")
	act(v, "skip").says(http.StatusUnprocessableEntity)
	v.post("deliveries", "name", "gone", "action", "pause", "note", "why").says(http.StatusNotFound, "no such destination", "Your note was not saved", "why")

	act(v, "pause", "note", "stocktaking").says(http.StatusOK, "warehouse Paused", "stocktaking", "Resume warehouse, and send 3 events")
	act(other, "pause", "note", "my reason").says(http.StatusConflict, "dana has paused it meanwhile", "my reason")
	v.get("").says(http.StatusOK, "The destination warehouse is paused", "dana paused it", "3 events", "Since", "runbook.md#undelivered-events")
	s.awaitDestination("it is paused", func(d admin.Destination) bool { return d.State == "paused" })
	warehouse.Answer(receiver.Always(http.StatusOK))
	act(v, "resume").says(http.StatusOK, "warehouse Up")
	act(v, "retry").says(http.StatusOK)
	s.awaitDelivery(0)
	Equal(t, "what the receiver got", actedOn(warehouse, "A"), "paid refunded")

	Exec(t, s.Database, `UPDATE destinations SET (gap, gap_at) = ('the topic was truncated', now())`)
	v.get("").says(http.StatusOK, "warehouse may have missed events", "The topic was truncated")
	act(v, "acknowledge", "gap", "an earlier one").says(http.StatusConflict, "a new gap")
	act(v, "acknowledge", "gap", "the topic was truncated").says(http.StatusOK, "dana acknowledged a gap", "No event is waiting")
	v.get("").says(http.StatusOK, "All is well")
}

func TestMoneyIsShownByDayAndCurrencyAndAsCSV(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	v := s.signIn(s.API.Token)
	v.get("money").says(http.StatusOK, "No money moved")
	Exec(t, s.Database, `INSERT INTO movements (recorded_at, payment_id, booked_at, source, kind, amount, currency)
		SELECT now(), 'p', at::timestamptz, source, kind, amount, currency FROM (VALUES
		('2024-03-30 23:30Z', 'stripe', 'capture', 123456, 'USD'), ('2024-03-31 12:00Z', '=1+1', 'capture', 1000, 'USD'),
		('2024-03-31 21:59Z', 'stripe', 'refund', -700, 'USD'), ('2024-03-31 22:00Z', 'stripe', 'capture', 1, 'USD'),
		('2024-03-30 12:00Z', 'stripe', 'chargeback', -500, 'JPY')) v(at, source, kind, amount, currency)`)
	const days = "?from=2024-03-30&to=2024-03-31&zone=Europe/Berlin"
	v.get("money"+days).says(http.StatusOK, "JPY", "Charged back 500 JPY Net -500 JPY", "2024-03-30 0 JPY",
		"Captured 1,244.56 USD Refunded 7.00 USD", "Net 1,237.56 USD", "2024-03-31 1,244.56 USD 7.00 USD 0.00 USD 1,237.56 USD")
	file := v.get("money.csv" + days)
	Equal(t, "the file", file.body, "day,source,currency,captured,refunded,charged_back,net\n2024-03-30,stripe,JPY,0,0,500,-500\n"+
		"2024-03-31,'=1+1,USD,10.00,0.00,0.00,10.00\n2024-03-31,stripe,USD,1234.56,7.00,0.00,1227.56\n")
	Contains(t, "its name", file.header.Get("Content-Disposition"), "money-2024-03-30-to-2024-03-31.csv")
	for query, why := range map[string]string{
		"zone=Mars": "not a time zone", "zone=Local": "not a time zone", "from=yesterday": "must be a date", "to=0001-01-01": "must be a date",
		"from=2024-02-02&to=2024-02-01": "before the first", "from=2020-01-01&to=9999-12-31": "366 days at most",
	} {
		v.get("money?"+query).says(http.StatusUnprocessableEntity, why)
		v.get("money.csv?"+query).says(http.StatusUnprocessableEntity, why)
	}
}
