package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func basic(credentials string) http.Header {
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))}}
}

var paymeAuth = basic("Paycom:" + webhookSecret)

// payme returns the result of a call as text, or its error's code.
func (s *system) payme(method, params string) string {
	s.t.Helper()
	answer := s.ask("payme", paymeAuth, fmt.Sprintf(`{"id":81,"method":%q,"params":{%s}}`, method, params))
	Equal(s.t, "the echoed id", answer.Get("id").Raw, "81")
	return answer.Get("result").Raw + answer.Get("error.code").Raw
}

func named(id string) string { return fmt.Sprintf(`"id":"%024s"`, id) }

func creation(id, order string, amount int, age time.Duration) string {
	return fmt.Sprintf(`%s,"time":%d,"amount":%d,"account":{"order_id":%q}`, named(id), time.Now().Add(-age).UnixMilli(), amount, order)
}

// twice makes a call that must reach a state and give the same result again, and returns that.
func (s *system) twice(method, params string, state int64) gjson.Result {
	s.t.Helper()
	first := s.payme(method, params)
	Equal(s.t, method+" gives "+first+", whose state", gjson.Get(first, "state").Int(), state)
	answered := time.Now().UnixMilli()
	Eventually(s.t, "the clock has moved on", func() bool { return time.Now().UnixMilli() > answered })
	Equal(s.t, method+" repeated", s.payme(method, params), first)
	return gjson.Parse(first)
}

func checkResult(created, performed, cancelled gjson.Result, state int, reason string) string {
	return fmt.Sprintf(`{"cancel_time":%d,"create_time":%d,"perform_time":%d,"reason":%s,"state":%d,"transaction":%q}`,
		cancelled.Get("cancel_time").Int(), created.Get("create_time").Int(), performed.Get("perform_time").Int(),
		reason, state, created.Get("transaction").Str)
}

func TestPaymesFirstSandboxScenario(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("A")
	s.register("dollars")
	for _, method := range []string{"CheckPerformTransaction", "CreateTransaction"} {
		Equal(t, method+" of a wrong amount", s.payme(method, creation("a", "A", tiyin-1, 0)), "-31001")
		Equal(t, method+" in another currency", s.payme(method, creation("a", "dollars", total, 0)), "-31001")
		Equal(t, method+" of an unknown order", s.payme(method, creation("a", "nobody's", tiyin, 0)), "-31050")
	}
	for _, method := range []string{"PerformTransaction", "CancelTransaction", "CheckTransaction"} {
		Equal(t, method+" of an unknown transaction", s.payme(method, named("a")+`,"reason":1`), "-31003")
	}

	first := creation("a", "A", tiyin, 0)
	Equal(t, "the check", s.payme("CheckPerformTransaction", first), `{"allow":true}`)
	var never gjson.Result
	created := s.twice("CreateTransaction", first, 1)
	Equal(t, "while created", s.payme("CheckTransaction", named("a")), checkResult(created, never, never, 1, "null"))
	Equal(t, "the order", s.order("A").Status, orderstatus.Pending)
	for _, method := range []string{"CheckPerformTransaction", "CreateTransaction"} {
		Equal(t, method+" of a held order", s.payme(method, creation("b", "A", tiyin, 0)), "-31099")
	}
	Equal(t, "a new total", s.admin(http.MethodPut, "/v1/orders/A", `{"amount":1,"currency":"UZS"}`).status, http.StatusConflict)
	s.registerSoum("A")

	cancelled := s.twice("CancelTransaction", named("a")+`,"reason":3`, -1)
	Equal(t, "another reason", s.payme("CancelTransaction", named("a")+`,"reason":10`), cancelled.Raw)
	Equal(t, "once cancelled", s.payme("CheckTransaction", named("a")), checkResult(created, never, cancelled, -1, "3"))
	Equal(t, "creating it again", s.payme("CreateTransaction", first), "-31008")
	Equal(t, "performing it", s.payme("PerformTransaction", named("a")), "-31008")

	s.twice("CreateTransaction", creation("b", "A", tiyin, 0), 1)
	s.twice("PerformTransaction", named("b"), 2)
	Equal(t, "history", s.story("A"), "cancelled paid")
	s.ingest.awaitMetric(`tillwire_events_applied_total{endpoint="payme",type="transaction.created"}`, 2)
	Equal(t, "copies counted as duplicates", s.processor.metric("tillwire_events_duplicate_total"), 0)
}

func TestADetailThatIsNestedTooDeeplyIsRefused(t *testing.T) {
	s := newUzbekSystem(t).start()
	for depth, want := range map[int]int{32: http.StatusCreated, 33: http.StatusUnprocessableEntity, 9999: http.StatusUnprocessableEntity} {
		detail := `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `}`
		got := s.admin(http.MethodPut, fmt.Sprint("/v1/orders/", depth), `{"amount":1,"currency":"UZS","detail":`+detail+`}`)
		Equal(t, fmt.Sprint("the status at depth ", depth), got.status, want)
	}
}

func TestPaymesSecondSandboxScenario(t *testing.T) {
	s := newUzbekSystem(t).start()
	const detail = `{"receipt_type":0,"items":[{"title":"Чай","price":100000,"count":1,"code":"00902001001000000"}]}`
	for range 2 {
		s.admin(http.MethodPut, "/v1/orders/1042", `{"amount":100000,"currency":"UZS","detail":`+strings.ReplaceAll(detail, ",", ", ")+`}`)
	}
	Equal(t, "registrations", Count(t, s.Database, "events"), 1)
	began := time.Now().UnixMilli()
	const account = `{"order_id":1042,"note":"\u0000 \ud800"}`
	params := fmt.Sprintf(`%s,"time":%d,"amount":%d,"account":%s`, named("c"), began, tiyin, account)
	Equal(t, "the check", s.payme("CheckPerformTransaction", params), `{"allow":true,"detail":`+detail+`}`)

	var never gjson.Result
	created := s.twice("CreateTransaction", params, 1)
	performed := s.twice("PerformTransaction", named("c"), 2)
	Equal(t, "the order, at once", s.order("1042").Status, orderstatus.Paid)
	Equal(t, "once performed", s.payme("CheckTransaction", named("c")), checkResult(created, performed, never, 2, "null"))
	Equal(t, "creating it again", s.payme("CreateTransaction", params), "-31008")
	Equal(t, "paying again", s.payme("CreateTransaction", creation("d", "1042", tiyin, 0)), "-31051")

	for _, refundable := range []bool{false, true} {
		order, err := s.API.SetRefundable(t.Context(), "1042", refundable)
		Must(t, err)
		if Equal(t, "refundable", order.Refundable, refundable); !refundable {
			Equal(t, "refunding a delivered order", s.payme("CancelTransaction", named("c")+`,"reason":5`), "-31007")
		}
	}
	cancelled := s.twice("CancelTransaction", named("c")+`,"reason":5`, -2)
	Equal(t, "once refunded", s.payme("CheckTransaction", named("c")), checkResult(created, performed, cancelled, -2, "5"))
	Equal(t, "history", s.story("1042"), "paid refunded")

	for _, receipt := range []string{"PERFORM", "CANCEL", "CANCEL"} {
		Equal(t, receipt, s.payme("SetFiscalData", fmt.Sprintf(`%s,"type":%q,"fiscal_data":{"receipt_id":%d}`, named("c"), receipt, len(receipt))), `{"success":true}`)
	}
	Equal(t, "the receipts", gjson.GetBytes(s.order("1042").Payments[0].Transaction, "fiscal_data").Raw, `{"CANCEL":{"receipt_id":6},"PERFORM":{"receipt_id":7}}`)

	s.registerSoum("earlier")
	s.twice("CreateTransaction", creation("e", "earlier", tiyin, time.Hour), 1)
	listed := gjson.Parse(s.payme("GetStatement", fmt.Sprintf(`"from":0,"to":%d`, began)))
	Equal(t, "the statement's states", listed.Get("transactions.#.state").Raw, "[1,-2]")
	Equal(t, "its account", listed.Get("transactions.1.account").Raw, account)
	Equal(t, "its time", listed.Get("transactions.1.time").Int(), began)
	Equal(t, "an empty one", s.payme("GetStatement", fmt.Sprintf(`"from":%d,"to":%d`, began+1, began+2)), `{"transactions":[]}`)
}

func TestPaymeGetsItsOwnErrorsForBadRequests(t *testing.T) {
	s := newUzbekSystem(t)
	s.Config += "ingest: {max_body_bytes: 32768, refusal_burst: 1}"
	s.start().registerSoum("A")
	rpc := func(method, params string) string {
		return fmt.Sprintf(`{"id":7,"method":%q,"params":{%s}}`, method, params)
	}
	valid := rpc("CreateTransaction", creation("a", "A", tiyin, 0))
	for name, c := range map[string]struct {
		header     http.Header
		body, want string // the answer's id, code and data
	}{
		"no credentials":     {nil, valid, "7 -32504 "},
		"a wrong key":        {basic("Paycom:wrong"), valid, "7 -32504 "},
		"a wrong login":      {basic("paycom:" + webhookSecret), valid, "7 -32504 "},
		"a bearer token":     {http.Header{"Authorization": {"Bearer x"}}, `{"id":1x`, "null -32504 "},
		"too large":          {paymeAuth, valid + strings.Repeat(" ", 32768), "null -32600 "},
		"not JSON":           {paymeAuth, `<xml/>`, "null -32700 "},
		"not UTF-8":          {paymeAuth, rpc("CheckTransaction", "\"id\":\"\xff\""), "7 -32700 "},
		"a batch":            {paymeAuth, `[]`, "null -32600 method"},
		"no params":          {paymeAuth, `{"id":"x","method":"CheckTransaction"}`, `"x" -32600 params`},
		"an unknown method":  {paymeAuth, rpc("ChangePassword", `"password":"a-new-password"`), "7 -32601 ChangePassword"},
		"a numeric id":       {paymeAuth, rpc("PerformTransaction", `"id":5`), "7 -32600 id"},
		"a NUL in the id":    {paymeAuth, rpc("PerformTransaction", `"id":"\u0000"`), "7 -32600 id"},
		"no reason":          {paymeAuth, rpc("CancelTransaction", named("a")), "7 -32600 reason"},
		"no end":             {paymeAuth, rpc("GetStatement", `"from":1`), "7 -32600 to"},
		"an amount as text":  {paymeAuth, strings.Replace(valid, "100000", `"100000"`, 1), "7 -32600 amount"},
		"a negative amount":  {paymeAuth, strings.Replace(valid, `"amount":`, `"amount":-`, 1), "7 -31001 amount"},
		"no account":         {paymeAuth, rpc("CheckPerformTransaction", `"amount":1`), "7 -31050 order_id"},
		"a fraction for one": {paymeAuth, strings.Replace(valid, `"A"`, `1.5`, 1), "7 -31050 order_id"},
		"a NUL in one":       {paymeAuth, strings.Replace(valid, `"A"`, `"A\u0000"`, 1), "7 -31050 order_id"},
		"a large one":        {paymeAuth, strings.Replace(valid, `"A"`, `"A","x":"`+strings.Repeat("<", 2000)+`"`, 1), "7 -31050 order_id"},
		"too old to begin":   {paymeAuth, rpc("CreateTransaction", creation("a", "A", tiyin, 12*time.Hour)), "7 -31008 time"},
		"no such receipt":    {paymeAuth, rpc("SetFiscalData", named("a")+`,"type":"PERFORM","fiscal_data":{}`), "7 -32001 "},
		"no type of receipt": {paymeAuth, rpc("SetFiscalData", named("a")+`,"fiscal_data":{}`), "7 -32602 "},
	} {
		answer := s.ask("payme", c.header, c.body)
		Equal(t, name, answer.Get("id").Raw+" "+answer.Get("error.code").Raw+" "+answer.Get("error.data").Str, c.want)
		message := answer.Get("error.message")
		if plain := strings.Contains(c.body, "SetFiscalData"); plain != (message.Str != "") || !plain && (message.Get("uz").Str == "" || message.Get("ru").Str == "" || message.Get("en").Str == "") {
			t.Errorf("%s: the message is %s", name, message.Raw)
		}
	}
	get := call(t, http.MethodGet, s.ingest.url(config.IngestAddr)+"/webhooks/payme", paymeAuth, nil)
	Equal(t, "a GET", fmt.Sprint(get.status, " ", gjson.Get(get.body, "error.code")), "200 -32300")
	Equal(t, "transactions", Count(t, s.Database, "transactions"), 0)
	s.awaitRejections("signature_mismatch", 2)

	s.twice("CreateTransaction", creation("a", "A", tiyin, 0), 1)
	written := s.logs.String()
	for _, record := range append(s.records(RawTopic), s.records(RejectedTopic)...) {
		written += fmt.Sprintf("%s %s", record.Value, record.Headers)
	}
	for _, secret := range []string{webhookSecret, paymeAuth.Get("Authorization")[6:], "a-new-password"} {
		NotContains(t, "a log or a topic has "+secret, written, secret)
	}
}

func TestPaymesSettings(t *testing.T) {
	s := newSystem(t)
	s.Env["OLD"], s.Env["NEW"] = "old:key", "new:key"
	s.Config = `
endpoints:
  payme: {provider: payme, login: Shop, order_id_key: cart.id, held_code: -31008, allow_from: [127.0.0.1],
          secrets: [{env: OLD, not_after: 2020-01-01T00:00:00Z}, {env: SECRET}, {env: NEW}]}
  fenced: {provider: payme, allow_from: [185.234.113.0/28], secrets: [{env: SECRET}]}
  slow: {provider: payme, rate_limit: 1, secrets: [{env: SECRET}]}`
	s.start().registerSoum("A")
	create := func(endpoint, credentials, id string) string {
		params := strings.Replace(creation(id, "A", tiyin, 0), "order_id", "cart.id", 1)
		answer := s.ask(endpoint, basic(credentials), `{"id":1,"method":"CreateTransaction","params":{`+params+`}}`)
		return answer.Get("result.state").Raw + answer.Get("error.code").Raw
	}
	Equal(t, "a retired key", create("payme", "Shop:old:key", "a"), "-32504")
	Equal(t, "the last of the keys", create("payme", "Shop:new:key", "a"), "1")
	Equal(t, "a held order", create("payme", "Shop:"+webhookSecret, "b"), "-31008")
	Equal(t, "another address", create("fenced", "Paycom:"+webhookSecret, "c"), "-32504")
	s.awaitRejections("address_not_allowed", 1)
	Eventually(t, "the rate limit is met", func() bool { return create("slow", "Paycom:"+webhookSecret, "d") == "-32400" })
}

func TestTwelveHoursEndAPaymeTransaction(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("asked", "expired")
	s.drain()
	s.processor.stop()
	for _, order := range []string{"asked", "expired"} {
		s.twice("CreateTransaction", creation(order, order, tiyin, 0), 1)
	}
	Exec(t, s.Database, `UPDATE transactions SET began = began - interval '12 hours', expiry = expiry - interval '12 hours'`)
	// An earlier one that cannot be ended must not hold up the others.
	Exec(t, s.Database, `INSERT INTO transactions SELECT source, 'damaged', revision, began, expiry - interval '1 hour', 0, order_id, '[]'
		FROM transactions LIMIT 1`)

	Equal(t, "performing it", s.payme("PerformTransaction", named("asked")), "-31008")
	Equal(t, "cancellations that were committed with the error", Count(t, s.Database, "transactions WHERE memo->>'state' = '-1'"), 1)
	s.startProcessor()
	Eventually(t, "the other has expired", func() bool { return s.order("expired").Status == orderstatus.Cancelled })
	for _, order := range []string{"asked", "expired"} {
		Equal(t, "state and reason", gjson.Get(s.payme("CheckTransaction", named(order)), "[state,reason]").Raw, "[-1,4]")
		s.twice("CreateTransaction", creation(order+"2", order, tiyin, 0), 1)
	}
}

func TestPaymesRacesHaveOneWinner(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("rivals", "repeats", "one", "other", "torn")
	Equal(t, "rivals refused", race(12, func(i int) string { return s.payme("CreateTransaction", creation(fmt.Sprint(i), "rivals", tiyin, 0)) })["-31099"], 11)
	Equal(t, "answers to repeats", len(race(12, func(int) string { return s.payme("CreateTransaction", creation("r", "repeats", tiyin, 0)) })), 1)
	Equal(t, "answers to repeats", len(race(12, func(int) string { return s.payme("PerformTransaction", named("r")) })), 1)
	Equal(t, "history", s.story("repeats"), "paid")
	Equal(t, "answers to one id for two orders", len(race(12, func(i int) string {
		return s.payme("CreateTransaction", creation("x", []string{"one", "other"}[i%2], tiyin, 0))
	})), 1)
	Equal(t, "its payments", len(s.order("one").Payments)+len(s.order("other").Payments), 1)

	s.twice("CreateTransaction", creation("t", "torn", tiyin, 0), 1)
	race(12, func(i int) string {
		return s.payme([]string{"PerformTransaction", "CancelTransaction"}[i%2], named("t")+`,"reason":5`)
	})
	ending := gjson.Get(s.payme("CheckTransaction", named("t")), "state").Raw
	Equal(t, "history in state "+ending, s.story("torn"), map[string]string{"-1": "cancelled", "-2": "paid refunded"}[ending])
}

func TestMoneyThatPaymeHasTakenIsRecordedWhateverBecameOfTheOrder(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("paid", "given-up")
	for _, order := range []string{"paid", "given-up"} {
		s.twice("CreateTransaction", creation(order, order, tiyin, 0), 1)
	}
	s.send("hmac", paidInSoum("paid"))
	s.drain()
	_, err := s.API.CancelOrder(t.Context(), "given-up")
	Must(t, err)
	for order, story := range map[string]string{"paid": "paid updated ?overpaid", "given-up": "cancelled updated ?forbidden_transition"} {
		Equal(t, "a new transaction", s.payme("CheckPerformTransaction", creation("new", order, tiyin, 0)), "-31051")
		s.twice("PerformTransaction", named(order), 2)
		Equal(t, "history", s.story(order), story)
		s.twice("CancelTransaction", named(order)+`,"reason":5`, -2)
	}
	Equal(t, "reviews after the refund", len(s.order("paid").Reviews), 0)
}
