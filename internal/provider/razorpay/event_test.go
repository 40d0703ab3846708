package razorpay_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/internal/provider/razorpay/razorpaytest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const razorpay = "provider: razorpay"

var (
	paid   = Payment("pay_1", "captured").For("A")
	bare   = Payment("pay_1", "captured") // its notes are an empty array
	lapsed = Payment("pay_1", "refunded").For("A").With("captured", "false")

	authorized = Event("payment.authorized", 0, Payment("pay_1", "authorized").For("A"))
	failed     = Event("payment.failed", 0, Payment("pay_1", "failed").For("A"))
	captured   = Event("payment.captured", 1, paid)
)

func refund(eventType, id, status string, amount int64) []byte {
	return Event("refund."+eventType, 2, paid.With("amount_refunded", "4000"), Refund(id, "pay_1", status, amount))
}

func dispute(eventType, phase string, minutes int64) []byte {
	status := strings.NewReplacer("created", "open", "action_required", "open").Replace(eventType)
	return Event("payment.dispute."+eventType, minutes, paid, Dispute("disp_1", "pay_1", status, phase))
}

var stories = map[string]struct {
	events [][]byte
	want   string
}{
	"a hold":                           {[][]byte{authorized}, "authorized 0/0"},
	"a failure":                        {[][]byte{failed}, "failed 0/0"},
	"a failure that is captured later": {[][]byte{failed, authorized, captured}, "paid 5000/0"},
	"order.paid repeats the capture":   {[][]byte{captured, Event("order.paid", 1, paid, Order("order_1", "A"))}, "paid 5000/0"},
	"only the receipt names the order": {[][]byte{
		Event("payment.captured", 1, bare), Event("order.paid", 1, bare, Order("order_1", "A")),
		Event("refund.processed", 2, bare, Refund("rfnd_1", "pay_1", "processed", 700)),
	}, "partially_refunded 5000/700"},
	"the order's notes name it":   {[][]byte{Event("order.paid", 1, bare, Order("order_1", "receipt 7").For("A"))}, "paid 5000/0"},
	"nothing names it":            {[][]byte{Event("payment.captured", 1, bare)}, "pending 0/0"},
	"another attempt failed":      {[][]byte{captured, Event("payment.failed", 5, Payment("pay_2", "failed").For("A"))}, "paid 5000/0"},
	"paid twice":                  {[][]byte{captured, Event("payment.captured", 5, paid.WithText("id", "pay_2"))}, "paid 10000/0 ?overpaid"},
	"a hold that lapses":          {[][]byte{authorized, Event("refund.processed", 9, lapsed, Refund("rfnd_1", "pay_1", "processed", 5000))}, "cancelled 0/0"},
	"one refund, reported twice":  {[][]byte{captured, refund("created", "rfnd_1", "pending", 700), refund("processed", "rfnd_1", "processed", 700)}, "partially_refunded 5000/700"},
	"two refunds":                 {[][]byte{captured, refund("created", "rfnd_1", "processed", 2500), refund("processed", "rfnd_2", "processed", 2500)}, "refunded 5000/5000"},
	"a refund that fails":         {[][]byte{captured, refund("created", "rfnd_1", "pending", 700), refund("failed", "rfnd_1", "failed", 700)}, "paid 5000/0"},
	"a refund brings its payment": {[][]byte{refund("processed", "rfnd_1", "processed", 5000)}, "refunded 5000/5000"},

	"a dispute":                     {[][]byte{captured, dispute("created", "chargeback", 3), dispute("under_review", "chargeback", 4)}, "disputed 5000/0"},
	"one that is won":               {[][]byte{captured, dispute("action_required", "chargeback", 3), dispute("won", "chargeback", 4)}, "paid 5000/0"},
	"a request for details":         {[][]byte{captured, dispute("created", "retrieval", 3), dispute("under_review", "retrieval", 4)}, "paid 5000/0"},
	"one that becomes a chargeback": {[][]byte{captured, dispute("created", "retrieval", 3), dispute("created", "chargeback", 4)}, "disputed 5000/0"},
	"one that is lost":              {[][]byte{captured, dispute("created", "retrieval", 3), dispute("lost", "retrieval", 4)}, "charged_back 5000/0"},
	"a closed fraud case":           {[][]byte{captured, dispute("created", "fraud", 3), dispute("closed", "fraud", 4)}, "paid 5000/0"},
	"one that opens again":          {[][]byte{dispute("created", "chargeback", 3), dispute("won", "chargeback", 4), dispute("created", "pre_arbitration", 5)}, "disputed 5000/0"},
	"won, and lost on appeal":       {[][]byte{captured, dispute("won", "chargeback", 4), dispute("lost", "arbitration", 4)}, "charged_back 5000/0"},
	"won, lost and won":             {[][]byte{dispute("won", "chargeback", 4), dispute("lost", "chargeback", 5), dispute("won", "chargeback", 6)}, "paid 5000/0"},
}

func TestStoriesEndTheSameInEveryOrder(t *testing.T) {
	e, _ := Endpoint(t, razorpay)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			var messages []provider.Message
			for _, body := range story.events {
				messages = append(messages, provider.Message{Body: body})
			}
			EndsAs(t, e, "INR", messages, story.want)
		})
	}
}

func TestAnEventsIDFollowsFromWhatIsSigned(t *testing.T) {
	e, webhook := Endpoint(t, razorpay)
	for _, body := range [][]byte{captured, Event("payment.captured", 7, paid.With("fee", "118"))} {
		events, err := e.Read(provider.Message{Header: http.Header{"X-Razorpay-Event-Id": {provider.NewSecret()}}, Body: body})
		Must(t, err)
		Equal(t, "id", events[0].ID, "payment.captured:pay_1")
	}
	Equal(t, "the headers that are kept", fmt.Sprint(webhook.Headers), "[X-Razorpay-Signature]")
}

func TestWhatEventsSay(t *testing.T) {
	e, _ := Endpoint(t, razorpay+", order_id_key: cart")
	lost := Dispute("disp_1", "pay_1", "lost", "chargeback").With("amount_deducted", "1200")
	for want, body := range map[string][]byte{
		"pay_1: attempt succeeded 5000 INR, claim 90071992547409930": Event("payment.captured", 0, bare.With("notes", `{"cart":90071992547409930,"other":1.5}`)),
		"pay_1: attempt succeeded 5000 INR":                          Event("payment.captured", 0, bare.With("notes", "null")),
		"pay_1: attempt succeeded 5000 JPY":                          Event("payment.authorized", 0, bare.WithText("currency", "JPY")),
		"pay_1: attempt succeeded 5000 INR, dispute disp_1 lost 1200 INR": bytes.Replace(
			Event("payment.dispute.lost", 0, bare, lost), []byte(`"created_at"`), []byte(`"misplaced"`), 1),
	} {
		events, err := e.Read(provider.Message{Body: body})
		Must(t, err)
		Equal(t, "report", Summary(events[0].Report), want)
	}
}

func TestWhatIsNotApplied(t *testing.T) {
	e, _ := Endpoint(t, razorpay+", accounts: [acc_shop], require_metadata: {shop: in}, event_types: [Payment.Captured, refund.processed]")
	ours := paid.With("notes", `{"order_id":"A","shop":"in"}`)
	capture := func(p Entity) []byte { return Event("payment.captured", 0, p) }
	for want, body := range map[string][]byte{
		"applied":                  capture(ours),
		"unknown_type":             []byte(`{"event":"settlement.processed","payload":7}`),
		"disabled_type":            authorized,
		"other_metadata":           captured,
		"other_account":            bytes.Replace(capture(ours), []byte("acc_shop"), []byte("acc_other"), 1),
		"unknown_status":           capture(ours.WithText("status", "frozen")),
		"body is not JSON":         captured[1:],
		"event is missing":         []byte(`{"a":1}`),
		"entity.id is missing":     Event("payment.captured", 0),
		"amount is not an integer": capture(ours.With("amount", "50.5")),
		"currency is missing":      capture(ours.With("currency", "null")),
		"captured is missing":      capture(ours.WithText("status", "refunded").With("captured", "null")),
		"notes.order_id is neither a string nor an integer": capture(ours.With("notes", `{"order_id":true}`)),
		"payment_id is not the id of the event's payment":   Event("refund.processed", 0, ours, Refund("rfnd_1", "pay_2", "processed", 1)),
	} {
		if got := Outcome(e, provider.Message{Body: body}); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for keys, want := range map[string]string{
		"order_id_key: ''":                          "order_id_key may not be empty",
		"event_types: [payment.succeeded]":          `event_types[0] is "payment.succeeded"`,
		"order_id_key: [cart, '']":                  "order_id_key may not be empty",
		"renewals: order":                           "renewals must be ignore or orders",
		"tolerance: 5m":                             `unknown field "tolerance"`,
		"api: {key_env: KEY}":                       "api.key_id must be the id of a key of the config's mode",
		"api: {key_env: KEY, key_id: rzp_test_abc}": "which begins with rzp_live_",
	} {
		if _, err := Configure(razorpay + ", " + keys); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

// Whatever can be applied was keyed by the order or payment that it turns out to be about.
func FuzzKeyAndRead(f *testing.F) {
	for _, story := range stories {
		f.Add(story.events[len(story.events)-1])
	}
	for _, flow := range flows {
		f.Add(flow.events[len(flow.events)-1])
	}
	e, webhook := Endpoint(f, razorpay)
	checkMemory := BoundMemory(f, e, provider.DisputeOpened)
	f.Fuzz(func(t *testing.T, body []byte) {
		checkMemory(t, body)
		key := webhook.Key(body)
		if events, err := e.Read(provider.Message{Body: body}); err == nil && events[0].Ignored == "" {
			report := events[0].Report
			Equal(t, "key", key, cmp.Or(append(report.Orders(), report.Payment)...))
		}
	})
}
