package adyen_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	automatic = "provider: adyen, capture: automatic"
	manual    = "provider: adyen, capture: manual"
	login     = ", basic_auth: {username: adyen, passwords: [{env: PASSWORD}]}"
)

// An item is a NotificationRequestItem. Empty fields are those of a success in euros.
type item struct {
	code, reference, original, order string
	value                            int64
	currency, success, account       string

	date, method, reason, action, signature string // not signed
	additional                              string // more of additionalData, as in "defendable=false disputeStatus=Lost"
}

func (i item) complete() item {
	i.currency, i.success, i.account = cmp.Or(i.currency, "EUR"), cmp.Or(i.success, "true"), cmp.Or(i.account, "Shop")
	return i
}

func (i item) MarshalJSON() ([]byte, error) {
	i = i.complete()
	additional := provider.JSON{}.Text("modification.action", i.action).Text("hmacSignature", i.signature)
	for pair := range strings.FieldsSeq(i.additional) {
		name, value, _ := strings.Cut(pair, "=")
		additional.Text(name, strings.ReplaceAll(value, "+", " "))
	}
	return json.Marshal(provider.JSON{}.Object("NotificationRequestItem", provider.JSON{}.
		Text("eventCode", i.code).Text("pspReference", i.reference).Text("originalReference", i.original).
		Text("merchantReference", i.order).Text("merchantAccountCode", i.account).Text("success", i.success).
		Object("amount", provider.JSON{}.Number("value", i.value).Text("currency", i.currency)).
		Text("eventDate", i.date).Text("paymentMethod", i.method).Text("reason", i.reason).
		Object("additionalData", additional)))
}

func body(items ...item) []byte {
	list, _ := json.Marshal(items)
	return fmt.Appendf(nil, `{"live":"true","notificationItems":%s}`, list)
}

func (i item) with(change func(*item)) item {
	change(&i)
	return i
}

func (i item) refused() item { return i.with(func(i *item) { i.success = "false" }) }
func (i item) on(day int) item {
	return i.with(func(i *item) { i.date = fmt.Sprintf("2027-01-%02dT10:00:00+01:00", day) })
}
func (i item) as(action string) item { return i.with(func(i *item) { i.action = action }) }

// later is an item about payment P. Its merchantReference is the modification's own.
func later(code, reference string, value int64) item {
	return item{code: code, reference: reference, original: "P", order: "not-the-order", value: value}
}

// outcome is an item on a dispute that comes without an originalReference.
func outcome(code, reference string) item { return item{code: code, reference: reference, value: 5000} }

var (
	authorised    = item{code: "AUTHORISATION", reference: "P", order: "A", value: 5000}
	byIdeal       = authorised.with(func(i *item) { i.method = "ideal" })
	captured      = later("CAPTURE", "C", 5000)
	captureFailed = later("CAPTURE_FAILED", "C", 5000)
	recaptured    = captured.with(func(i *item) { i.reason = "Transaction Recaptured" })
	cancelled     = later("CANCELLATION", "X", 5000)
	expired       = item{code: "EXPIRE", reference: "P", order: "A", value: 5000}
	reversed      = later("CANCEL_OR_REFUND", "X", 0)
	refunded      = later("REFUND", "R", 700)
	chargeback    = later("CHARGEBACK", "D", 5000)
)

var stories = map[string]struct {
	keys  string
	items []item
	want  string
}{
	"automatic capture":                 {automatic, []item{authorised}, "paid 5000/0"},
	"an automatic one that is reported": {automatic, []item{authorised, captured}, "paid 5000/0"},
	"an automatic one that fails":       {automatic, []item{authorised, captureFailed}, "authorized 0/0"},
	"a delayed one, cancelled":          {automatic, []item{authorised, cancelled}, "cancelled 0/0"},
	"a refusal":                         {automatic, []item{authorised.refused()}, "failed 0/0"},
	"a refusal and a success":           {automatic, []item{authorised.refused(), authorised}, "paid 5000/0"},
	"another attempt abandoned":         {automatic, []item{authorised, {code: "OFFER_CLOSED", reference: "Q", order: "A", value: 5000}}, "paid 5000/0"},
	"a success after the offer":         {automatic, []item{authorised, {code: "OFFER_CLOSED", reference: "P", order: "A", value: 5000}}, "paid 5000/0"},
	"paid twice":                        {automatic, []item{authorised, authorised.with(func(i *item) { i.reference = "Q" })}, "paid 10000/0 ?overpaid"},
	"too little":                        {automatic, []item{authorised.with(func(i *item) { i.value = 4999 })}, "pending 4999/0 ?underpaid"},

	"a hold":                     {manual, []item{authorised}, "authorized 0/0"},
	"two partial captures":       {manual, []item{authorised, later("CAPTURE", "C1", 2000), later("CAPTURE", "C2", 2000)}, "paid 4000/0"},
	"a refused capture":          {manual, []item{authorised, captured.refused()}, "authorized 0/0"},
	"a capture that fails":       {manual, []item{authorised, captured, captureFailed}, "authorized 0/0"},
	"a new capture after that":   {manual, []item{authorised, captured, captureFailed, later("CAPTURE", "C2", 5000)}, "paid 5000/0"},
	"a cancelled hold":           {manual, []item{authorised, later("TECHNICAL_CANCEL", "X", 5000)}, "cancelled 0/0"},
	"a refused cancellation":     {manual, []item{authorised, cancelled.refused()}, "authorized 0/0"},
	"a hold that lapses":         {manual, []item{authorised, expired}, "cancelled 0/0"},
	"a remainder that lapses":    {manual, []item{authorised, later("CAPTURE", "C", 3000), expired}, "paid 3000/0"},
	"a hold that is lowered":     {manual, []item{authorised, later("AUTHORISATION_ADJUSTMENT", "J", 4000)}, "pending 0/0 ?underpaid"},
	"a hold that is reversed":    {manual, []item{authorised, reversed}, "cancelled 0/0"},
	"a capture that is reversed": {manual, []item{authorised, later("CAPTURE", "C", 3000), reversed}, "refunded 3000/3000"},

	"two refunds":              {automatic, []item{authorised, refunded, later("REFUND", "R2", 700)}, "partially_refunded 5000/1400"},
	"a refused refund":         {automatic, []item{authorised, refunded, later("REFUND", "R2", 700).refused()}, "partially_refunded 5000/700"},
	"a refund that fails":      {automatic, []item{authorised, refunded, later("REFUND_FAILED", "R", 700)}, "paid 5000/0"},
	"one that is undone twice": {automatic, []item{authorised, refunded, later("REFUND", "R2", 100), later("REFUND_FAILED", "R", 700), later("REFUNDED_REVERSED", "R", 700)}, "partially_refunded 5000/100"},
	"a reversal":               {automatic, []item{authorised, reversed}, "refunded 5000/5000"},
	"a reversal that fails":    {automatic, []item{authorised, reversed, later("REFUND_FAILED", "X", 5000)}, "paid 5000/0"},

	"a warning":                        {automatic, []item{authorised, later("NOTIFICATION_OF_FRAUD", "D", 5000)}, "paid 5000/0"},
	"a chargeback":                     {automatic, []item{authorised, later("NOTIFICATION_OF_CHARGEBACK", "D", 5000), chargeback}, "disputed 5000/0"},
	"an undefended one":                {automatic, []item{authorised, chargeback, later("DISPUTE_DEFENSE_PERIOD_ENDED", "D", 5000)}, "charged_back 5000/0"},
	"a win that names the dispute":     {automatic, []item{authorised, chargeback, outcome("CHARGEBACK_REVERSED", "D")}, "paid 5000/0"},
	"a win that names the payment":     {automatic, []item{authorised, chargeback, outcome("CHARGEBACK_REVERSED", "P")}, "paid 5000/0"},
	"such a win beside a warning":      {automatic, []item{authorised, later("NOTIFICATION_OF_FRAUD", "W", 5000), chargeback, outcome("CHARGEBACK_REVERSED", "P")}, "paid 5000/0"},
	"such a win among two disputes":    {automatic, []item{authorised, chargeback, later("CHARGEBACK", "D2", 100), outcome("CHARGEBACK_REVERSED", "P")}, "disputed 5000/0 ?conflict"},
	"a second chargeback":              {automatic, []item{authorised, chargeback, outcome("CHARGEBACK_REVERSED", "D"), outcome("SECOND_CHARGEBACK", "P")}, "charged_back 5000/0"},
	"a loss overturned at arbitration": {automatic, []item{authorised, chargeback, outcome("PREARBITRATION_LOST", "D"), later("SCHEME_ARBITRATION_WON", "D", 5000)}, "paid 5000/0"},
}

func messages(items []item, basicAuth bool) (all []provider.Message) {
	for _, i := range items {
		all = append(all, provider.Message{Body: body(i), BasicAuthOK: basicAuth})
	}
	return all
}

func TestStoriesEndTheSameInEveryOrder(t *testing.T) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			e, _ := Endpoint(t, story.keys)
			EndsAs(t, e, "EUR", messages(story.items, false), story.want)
			EndsAs(t, e, "EUR", []provider.Message{{Body: body(story.items...), BasicAuthOK: true}}, story.want)
		})
	}
}

func TestUnsignedFieldsCountOnlyWhenVouchedFor(t *testing.T) {
	adjusted := func(reference string, value int64) item { return later("AUTHORISATION_ADJUSTMENT", reference, value) }
	for name, story := range map[string]struct {
		keys             string
		items            []item
		basicAuth, plain string
	}{
		"the method": {manual + ", immediate_methods: [iDEAL]", []item{byIdeal}, "paid 5000/0", "authorized 0/0"},
		"the action": {automatic, []item{authorised, reversed.as("cancel")}, "cancelled 0/0", "refunded 5000/5000"},
		"the reason": {manual, []item{authorised, captured.on(1), captureFailed.on(2), recaptured.on(3)}, "paid 5000/0", "authorized 0/0"},
		"a second failure": {
			manual, []item{authorised, captureFailed.on(2), recaptured.on(3), captureFailed.on(4)}, "authorized 0/0", "authorized 0/0",
		},
		"the date": {manual, []item{authorised, adjusted("J1", 6000).on(1), adjusted("J2", 4000).on(2)}, "pending 0/0 ?underpaid", "authorized 0/0"},
	} {
		t.Run(name, func(t *testing.T) {
			e, _ := Endpoint(t, story.keys+login)
			EndsAs(t, e, "EUR", messages(story.items, true), story.basicAuth)
			EndsAs(t, e, "EUR", messages(story.items, false), story.plain)
		})
	}
}

func TestACopyWithOtherUnsignedFieldsIsTheSameEvent(t *testing.T) {
	for _, story := range stories {
		e, _ := Endpoint(t, story.keys+login+", immediate_methods: [ideal]")
		for _, original := range story.items {
			altered := original.on(9).as("cancel")
			altered.method, altered.reason = "ideal", "Transaction Recaptured"
			events, err := e.Read(provider.Message{Body: body(original, altered)})
			Must(t, err)
			Equal(t, original.code, fmt.Sprint(events[1]), fmt.Sprint(events[0]))
		}
	}
}

// A replay finds what it must withdraw by the id of the event that is now ignored.
func TestAnIgnoredItemKeepsTheIDThatItWasAppliedUnder(t *testing.T) {
	before, _ := Endpoint(t, manual+login)
	for _, keys := range []string{", accounts: [Other]", ", event_types: [REFUND]"} {
		after, _ := Endpoint(t, manual+login+keys)
		for _, message := range messages([]item{authorised.on(1), captured.on(1), captureFailed.on(2), recaptured.on(3)}, true) {
			applied, err := before.Read(message)
			Must(t, err)
			ignored, err := after.Read(message)
			Must(t, err)
			True(t, keys+": ignored only now", applied[0].Ignored == "" && ignored[0].Ignored != "")
			Equal(t, keys+": id", ignored[0].ID, applied[0].ID)
		}
	}
}

func TestAmountsBecomeISOMinorUnits(t *testing.T) {
	e, _ := Endpoint(t, automatic)
	for currency, value := range map[string]int64{"CLP": 500000, "ISK": 500000, "CVE": 50, "IDR": 50, "JPY": 5000, "KWD": 5000, "USD": 5000} {
		paid := authorised.with(func(i *item) { i.currency, i.value = currency, value })
		EndsAs(t, e, currency, messages([]item{paid}, false), "paid 5000/0")
	}
}

func TestWhatIsNotApplied(t *testing.T) {
	e, _ := Endpoint(t, automatic+", accounts: [Shop], event_types: [authorisation, REFUND]")
	changed := func(change func(*item)) string { return string(body(authorised.with(change))) }
	for text, want := range map[string]string{
		changed(func(i *item) { i.code = "REPORT_AVAILABLE" }):                    "unknown_type",
		changed(func(i *item) { i.code = "CAPTURE" }):                             "disabled_type",
		changed(func(i *item) { i.account = "Another" }):                          "other_account",
		changed(func(i *item) { i.value = 0 }):                                    "no_payment",
		string(body(refunded.refused())):                                          "refused_request",
		strings.Replace(string(body(authorised)), `"true"`, `"false"`, 1):         "other_mode",
		changed(func(i *item) { i.code = "REFUND" }):                              "originalReference is missing",
		changed(func(i *item) { i.reference = "" }):                               "pspReference is missing",
		changed(func(i *item) { i.success = "yes" }):                              `success is neither "true" nor "false"`,
		changed(func(i *item) { i.value = -1 }):                                   "value is not an integer from 0 to 2^53-1",
		changed(func(i *item) { i.value = 1 << 53 }):                              "value is not an integer from 0 to 2^53-1",
		changed(func(i *item) { i.value, i.currency = 150, "CLP" }):               "amount.value",
		changed(func(i *item) { i.value, i.currency = 1<<53-1, "IDR" }):           "amount",
		changed(func(i *item) { i.currency = "euro" }):                            "currency is not a three-letter code",
		changed(func(i *item) { i.order = "a\x00" }):                              "order id holds a control character",
		changed(func(i *item) { i.date, i.order = "yesterday", "" }):              "applied",
		"\uFEFF" + strings.Replace(string(body(authorised)), "5000", `"5000"`, 1): "applied",
	} {
		if got := Outcome(e, provider.Message{Body: []byte(text), BasicAuthOK: true}); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for keys, want := range map[string]string{
		"provider: adyen":                                                   "capture must be automatic or manual",
		"provider: adyen, capture: delayed":                                 "capture must be automatic or manual",
		manual + ", immediate_methods: [ideal]":                             "immediate_methods needs basic_auth",
		manual + ", order_id_key: cart":                                     "order_id_key needs basic_auth",
		manual + login + ", order_id_key: []":                               "order_id_key must be a name",
		automatic + ", manual_methods: ['']":                                "manual_methods may not hold an empty name",
		manual + ", basic_auth: {username: a}":                              "basic_auth.passwords must list at least one",
		manual + ", basic_auth: {username: 'a:b', passwords: [{env: P}]}":   "basic_auth.username may neither",
		manual + ", basic_auth: {username: a, passwords: [{env: 'pa ss'}]}": "basic_auth.passwords[0].env must be the name",
		manual + ", event_types: [AUTHORIZATION]":                           `event_types[0] is "AUTHORIZATION"`,
		manual + ", api: {key_env: KEY}":                                    `unknown field "api"`,
	} {
		if _, err := Configure(keys); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}
