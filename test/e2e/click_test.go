package e2e

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A clickAttempt is a Prepare, or a Complete once it has a prepare id. Empty fields are the right ones.
type clickAttempt struct {
	id                                    int64
	order, prepared                       string
	amount, outcome, action, secret, time string
}

func (a clickAttempt) form() url.Values {
	form := url.Values{
		"click_trans_id": {fmt.Sprint(2_900_000_000 + a.id)}, "service_id": {"41000"}, "click_paydoc_id": {"3100000007"},
		"merchant_trans_id": {a.order}, "amount": {cmp.Or(a.amount, "1000")}, "action": {cmp.Or(a.action, "0")},
		"error": {cmp.Or(a.outcome, "0")}, "error_note": {"Success"}, "sign_time": {cmp.Or(a.time, "2026-03-14 09:26:53")},
	}
	if a.prepared != "" {
		form.Set("action", "1")
		form.Set("merchant_prepare_id", a.prepared)
	}
	form.Set("sign_string", fmt.Sprintf("%x", md5.Sum([]byte(form.Get("click_trans_id")+"41000"+cmp.Or(a.secret, webhookSecret)+
		a.order+a.prepared+form.Get("amount")+form.Get("action")+form.Get("sign_time")))))
	return form
}

func (a clickAttempt) declined() clickAttempt {
	a.outcome = "-5017"
	return a
}

// click returns the code of the answer.
func (s *system) click(a clickAttempt) string {
	s.t.Helper()
	return s.ask("click", nil, a.form().Encode()).Get("error").Raw
}

// prepare makes a Prepare that must succeed, and returns its Complete.
func (s *system) prepare(id int64, order string) clickAttempt {
	s.t.Helper()
	a := clickAttempt{id: id, order: order}
	answer := s.ask("click", nil, a.form().Encode())
	a.prepared = answer.Get("merchant_prepare_id").Raw
	Equal(s.t, "the answer to Prepare", answer.Raw, fmt.Sprintf(
		`{"click_trans_id":%d,"error":0,"error_note":"Success","merchant_prepare_id":%s,"merchant_trans_id":%q}`, 2_900_000_000+id, a.prepared, order))
	return a
}

func TestClicksScenarios(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("A", "B", "C")
	Equal(t, "1, a bad signature", s.click(clickAttempt{id: 1, order: "A", secret: "wrong"}), "-1")
	Equal(t, "2, an unknown order", s.click(clickAttempt{id: 1, order: "nobody's"}), "-5")
	a := s.prepare(1, "A")
	Equal(t, "3, repeated", s.prepare(1, "A"), a)
	Equal(t, "4, a bad signature", s.click(clickAttempt{id: 1, order: "A", prepared: a.prepared, secret: "wrong", outcome: "-1"}), "-1")
	Equal(t, "5, a wrong amount", s.click(clickAttempt{id: 1, order: "A", prepared: a.prepared, amount: "300"}), "-2")
	Equal(t, "the order so far", s.order("A").Status, orderstatus.Pending)
	confirmation := s.ask("click", nil, a.form().Encode())
	Equal(t, "6, the Complete", confirmation.Get("[error,merchant_confirm_id]").Raw, "[0,"+a.prepared+"]")
	Equal(t, "7, repeated", s.click(a), "-4")
	Equal(t, "its Prepare again", s.click(clickAttempt{id: 1, order: "A"}), "-4")
	Equal(t, "another Prepare", s.click(clickAttempt{id: 9, order: "A"}), "-4")
	Equal(t, "8, a failure after the success", s.click(a.declined()), "-9")
	Equal(t, "the success after that", s.click(a), "-4")
	Equal(t, "history", s.story("A"), "paid ?conflict")
	Equal(t, "the number that the payer sees", gjson.GetBytes(s.order("A").Payments[0].Transaction, "click_paydoc_id").Raw, "3100000007")

	b := s.prepare(2, "B")
	for name, wrong := range map[string]clickAttempt{
		"10, an unknown prepare id": {id: 2, order: "B", prepared: "999999999"},
		"one that wraps around":     {id: 8, order: "B", prepared: fmt.Sprint(1<<32 + gjson.Parse(b.prepared).Int())},
		"another order's":           {id: 2, order: "B", prepared: a.prepared},
		"another attempt's id":      {id: 1, order: "B", prepared: b.prepared},
	} {
		Equal(t, name, s.click(wrong), "-6")
		Equal(t, name+", declined", s.click(wrong.declined()), "-9")
	}
	b.id = 7
	Equal(t, "11, under a new click_trans_id", s.click(b), "0")
	Equal(t, "history", s.story("B"), "paid")

	c := s.prepare(3, "C")
	for _, complete := range []clickAttempt{c.declined(), c.declined(), c, {id: 3, order: "C"}} {
		Equal(t, "13 to 15, a cancelled attempt", s.click(complete), "-9")
	}
	Equal(t, "a second try", s.click(s.prepare(4, "C")), "0")
	Equal(t, "history", s.story("C"), "failed paid")
}

func TestClicksFieldsAreSignedAsSentAndReadStrictly(t *testing.T) {
	s := newUzbekSystem(t)
	s.Config += `  fresh: {provider: click, service_id: 41000, tolerance: 5m, secrets: [{env: SECRET}]}
  example: {provider: click, service_id: 41000, secrets: [{env: SECRET}, {env: EXAMPLE}]}`
	s.Env["EXAMPLE"] = "a-key-of-the-tests"
	s.start()
	_, err := s.API.RegisterOrder(t.Context(), "заказ 1&2", admin.Registration{Amount: 115_030, Currency: "UZS"})
	Must(t, err)
	for amount, want := range map[string]string{
		"1150.3": "0", "1150.30": "0", "1150.3000": "0", "1150": "-2", "1150.29": "-2", "1150.301": "-2", "99999999999999999999": "-2",
		"1150,30": "-8", "1.1503e3": "-8", "-1150.3": "-8", "1150.": "-8", " 1150.3": "-8", //nolint:gocritic // the space is the point
	} {
		Equal(t, "an amount of "+amount, s.click(clickAttempt{id: int64(len(amount)), order: "заказ 1&2", amount: amount}), want)
	}

	valid := clickAttempt{id: 100, order: "nobody's"}
	for field := range valid.form() {
		form := valid.form()
		form.Del(field)
		Equal(t, "without "+field, s.ask("click", nil, form.Encode()).Get("error").Raw, map[bool]string{true: "-5", false: "-8"}[field == "error_note"])
	}
	for body, want := range map[string]string{
		valid.form().Encode() + "&amount=1":                                  "-8",
		strings.Replace(valid.form().Encode(), "=41000", "=41001", 1):        "-8",
		strings.Replace(valid.form().Encode(), "error=0", "error=1", 1):      "-8",
		strings.Replace(valid.form().Encode(), "=1000&", "=1000.00&", 1):     "-1",
		clickAttempt{order: "A", time: "2026-03-14 9:26:53"}.form().Encode(): "-8",
		clickAttempt{order: "A", action: "2", secret: "x"}.form().Encode():   "-1",
		clickAttempt{order: "A", action: "2", outcome: "-1"}.form().Encode(): "-3",
		clickAttempt{id: 101, order: "A", outcome: "-1"}.form().Encode():     "-9",
		clickAttempt{id: 102, order: "A\x00"}.form().Encode():                "-5",
		clickAttempt{id: 103, order: "A", prepared: "1"}.form().Encode():     "-5",
		`{"click_trans_id": 1}`: "-8",
	} {
		Equal(t, body, s.ask("click", nil, body).Get("error").Raw, want)
	}

	// The signature was made with md5sum.
	Equal(t, "a known signature", s.ask("example", nil, "click_trans_id=7&service_id=41000&click_paydoc_id=8&merchant_trans_id=Z-1&merchant_prepare_id=9"+
		"&amount=10.50&action=1&error=0&sign_time=2027-01-05+10%3A00%3A00&sign_string=110a7d88033e2ed6e3c24a5572fc9528").Get("error").Raw, "-5")
	Equal(t, "an old sign_time, where that is checked", s.ask("fresh", nil, valid.form().Encode()).Get("error").Raw, "-1")
	valid.time = time.Now().UTC().Add(5 * time.Hour).Format(time.DateTime)
	Equal(t, "Tashkent's time", s.ask("fresh", nil, valid.form().Encode()).Get("error").Raw, "-5")
}

func TestMoneyThatClickHasTakenIsNeverLost(t *testing.T) {
	s := newUzbekSystem(t)
	s.Config += "  brief: {provider: click, source: click, service_id: 41000, reservation: 0s, secrets: [{env: SECRET}]}"
	s.start().registerSoum("paid", "twice", "given-up", "lapsed")
	first, second, third, fourth := s.prepare(1, "paid"), s.prepare(2, "twice"), s.prepare(3, "twice"), s.prepare(4, "given-up")
	s.send("hmac", paidInSoum("paid"))
	s.drain()
	_, err := s.API.CancelOrder(t.Context(), "given-up")
	Must(t, err)
	Equal(t, "a new Prepare", s.click(clickAttempt{id: 5, order: "given-up"}), "-9")
	Equal(t, "a repeated Prepare, which must not be told that all is settled", s.prepare(1, "paid"), first)
	for _, complete := range []clickAttempt{first, second, third, fourth} {
		Equal(t, "the Complete of "+complete.order, s.click(complete), "0")
	}
	Equal(t, "history", s.story("paid"), "paid updated ?overpaid")
	Equal(t, "history", s.story("twice"), "paid updated ?overpaid")
	Equal(t, "history", s.story("given-up"), "cancelled updated ?forbidden_transition")

	late := clickAttempt{id: 6, order: "lapsed"}
	late.prepared = s.ask("brief", nil, late.form().Encode()).Get("merchant_prepare_id").Raw
	_, err = s.API.RegisterOrder(t.Context(), "lapsed", admin.Registration{Amount: 2 * tiyin, Currency: "UZS"})
	Must(t, err)
	Equal(t, "a Complete after its reservation", s.click(late), "0")
	Equal(t, "history", s.story("lapsed"), "updated updated ?underpaid")
}

// The card may have been debited, and only Click can tell.
func TestAPrepareWithoutACompleteIsStuckWhereClickCannotBeAsked(t *testing.T) {
	s := newSystem(t)
	s.Config = "reconcile: " + eagerRunner + strings.Replace(uzbekEndpoints, "service_id:", "reservation: 0s, service_id:", 1)
	s.start().registerSoum("click", "payme")
	s.twice("CreateTransaction", creation("a", "payme", tiyin, 0), 1)
	complete := s.prepare(1, "click")
	s.awaitStory("click", "?stuck")
	Equal(t, "a reservation that still runs", s.story("payme"), "")
	Equal(t, "the late Complete", s.click(complete), "0")
	Equal(t, "history", s.story("click"), "paid")
}

func TestClicksRacesHaveOneWinner(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("A")
	prepared := race(12, func(int) string { return s.prepare(1, "A").prepared })
	Equal(t, "prepare ids", len(prepared), 1)
	complete := s.prepare(1, "A")
	Equal(t, "answers", fmt.Sprint(race(12, func(int) string { return s.click(complete) })), "map[-4:11 0:1]")
	Equal(t, "history", s.story("A"), "paid")

	for i := range int64(8) {
		order := fmt.Sprint("contested-", i)
		s.registerSoum(order)
		answers := race(2, func(provider int) string {
			if provider == 0 {
				return s.click(clickAttempt{id: 10 + i, order: order})
			}
			return s.payme("CreateTransaction", creation(order, order, tiyin, 0))
		})
		Equal(t, fmt.Sprint("refusals among ", answers), answers["-9"]+answers["-31099"], 1)
	}
}
