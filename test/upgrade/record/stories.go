package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/upgrade"
)

// play plays every story. The tests name some of these orders in the folders of all releases, so add stories,
// and change none.
func (r recorder) play() {
	r.statuses()
	r.reviews()
	r.stripeStories()
	r.adyenStories()
	r.paymeStories()
	r.clickStories()

	r.Await("the reconciler has nothing left to do", func() bool {
		return len(r.column(`SELECT order_id FROM checks UNION ALL SELECT object_id FROM lookups UNION ALL
			SELECT payment_id FROM payments WHERE created_at > now() - interval '9s' UNION ALL
			SELECT payment_id FROM transactions WHERE expiry < now() + interval '1h'`)) == 0
	})
	r.decide("stuck-dismissed", "dismiss")
	r.faults()
}

// order registers an order for 5000 minor units, and sends an endpoint some steps, each with its flags for `tillwire send`.
func (r recorder) order(id, endpoint string, steps ...string) {
	currency := "USD"
	if endpoint == "payme" || endpoint == "click" {
		currency = "UZS"
	}
	_, err := r.API.RegisterOrder(r.Ctx, id, admin.Registration{Amount: 5000, Currency: currency, Endpoint: endpoint})
	must(err)
	r.send(id, endpoint, steps...)
}

func (r recorder) send(order, endpoint string, steps ...string) {
	for _, step := range steps {
		r.Run("send " + step + " " + order + " --endpoint " + endpoint)
		must(r.Drain(r.Ctx))
	}
}

func (r recorder) review(order string) string {
	reviews, err := r.API.Reviews(r.Ctx, admin.ReviewFilter{OrderID: order}, admin.Page{})
	must(err)
	if len(reviews.Data) != 1 {
		log.Fatalf("order %s has %d open reviews, want 1", order, len(reviews.Data))
	}
	return reviews.Data[0].ID
}

var remark = admin.Remark{By: "Dilnoza", Note: "Checked against the bank's statement — to‘g‘ri"}

func (r recorder) decide(order, action string) {
	_, err := r.API.ResolveReview(r.Ctx, r.review(order), admin.Resolution{Action: action, Remark: remark})
	must(err)
}

func (r recorder) statuses() {
	r.order("pending", "stripe")
	r.order("authorized", "hmac", "payment.authorized")
	r.order("failed", "standard", "payment.failed")
	r.order("cancelled", "stripe", "payment.cancelled")
	r.order("paid", "stripe", "payment.succeeded --times 2", "payment.pending") // with a duplicate and a stale event
	r.order("partially-refunded", "razorpay", "payment.succeeded", "refund.succeeded --amount 1000")
	r.order("refunded", "hmac", "payment.succeeded", "refund.succeeded")
	r.order("disputed", "standard", "payment.succeeded", "dispute.opened")
	r.order("charged-back", "adyen", "payment.succeeded", "dispute.opened", "dispute.lost")
	r.order("dispute-won", "stripe", "payment.succeeded", "dispute.opened", "dispute.won")
	r.order("shop-cancelled", "stripe")
	r.Run("orders cancel shop-cancelled")
}

// reviews leaves one review of each reason open, and decides another.
func (r recorder) reviews() {
	for _, end := range []string{"-open", "-decided"} {
		r.order("forbidden"+end, "stripe", "payment.succeeded", "refund.succeeded", "refund.failed")
		r.order("underpaid"+end, "stripe", "payment.succeeded --amount 4000")
		r.order("overpaid"+end, "hmac", "payment.succeeded --amount 6000")
		r.order("currency"+end, "standard", "payment.succeeded --currency EUR")
		r.order("conflict"+end, "hmac", "payment.succeeded", "refund.succeeded --amount 6000")
		r.send("unknown"+end, "stripe", "payment.succeeded")
	}
	r.decide("forbidden-decided", "accept")
	r.decide("underpaid-decided", "accept")
	r.decide("overpaid-decided", "dismiss")
	r.decide("currency-decided", "dismiss")
	r.decide("conflict-decided", "dismiss")
	r.order("attached", "stripe")
	_, err := r.API.AttachReview(r.Ctx, r.review("unknown-decided"), admin.Attachment{OrderID: "attached", Remark: remark})
	must(err)

	r.order("stuck-dismissed", "hmac", "payment.pending")
	r.order("named-first", "hmac", "payment.succeeded --payment pay_contested")
	r.order("named-second", "hmac", "payment.succeeded --payment pay_contested")
	r.order("paid-after-cancel", "stripe")
	r.Run("orders cancel paid-after-cancel")
	r.send("paid-after-cancel", "stripe", "payment.succeeded")
}

func (r recorder) postStripe(body string) {
	header, err := signature.Sign(signature.Stripe{}, r.Env["STRIPE_WEBHOOK_SECRET"], signature.Message{Time: time.Now(), Body: []byte(body)})
	must(err)
	r.Post("stripe", header, []byte(body))
	must(r.Drain(r.Ctx))
}

func (r recorder) stripe(id, eventType, object string) {
	r.postStripe(fmt.Sprintf(`{"id":%q,"object":"event","type":%q,"api_version":"2024-06-20","created":%d,"livemode":false,"data":{"object":{%s}}}`,
		id, eventType, time.Now().Unix(), object))
}

func (r recorder) stripeStories() {
	r.order("released", "stripe") // a partial capture, whose charge is an alias of its intent
	r.stripe("evt_released", "charge.captured", `"object":"charge","id":"ch_released","payment_intent":"pi_released","status":"succeeded",`+
		`"captured":true,"amount":5000,"amount_captured":3000,"amount_refunded":2000,"currency":"usd","metadata":{"order_id":"released"}`)
	r.order("converted", "stripe")
	r.stripe("evt_converted", "checkout.session.completed", `"object":"checkout.session","id":"cs_converted","payment_intent":"pi_converted",`+
		`"payment_status":"paid","amount_total":4600,"currency":"eur","client_reference_id":"converted",`+
		`"currency_conversion":{"source_currency":"usd","amount_total":5000}`)
	for _, id := range []string{"unattached", "found"} {
		r.stripe("evt_"+id, "payment_intent.succeeded", `"object":"payment_intent","id":"pi_`+id+`","status":"succeeded","amount":5000,"currency":"usd"`)
	}
	r.order("found", "stripe")
	_, err := r.API.AttachPayment(r.Ctx, "stripe", "pi_found", admin.Attachment{OrderID: "found", Remark: remark})
	must(err)
	r.stripe("evt_ignored", "customer.created", `"object":"customer","id":"cus_1"`)

	r.order("confirmed", "stripe-confirmed", "payment.succeeded --payment pi_confirmed")
	r.order("unconfirmed", "stripe-confirmed", "payment.succeeded --payment pi_unknown")
}

// adyen sends one item for 5000 USD, with Basic auth.
func (r recorder) adyen(order, code, reference, original, method string) {
	key, err := hex.DecodeString(r.Env["ADYEN_HMAC_KEY"])
	must(err)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join([]string{reference, original, "Shop", order, "5000", "USD", code, "true"}, ":")))
	header := http.Header{}
	upgrade.SetBasicAuth(header, upgrade.AdyenUser, upgrade.AdyenPassword)
	r.Post("adyen-manual", header, fmt.Appendf(nil, `{"live":"false","notificationItems":[{"NotificationRequestItem":{"pspReference":%q,`+
		`"originalReference":%q,"merchantAccountCode":"Shop","merchantReference":%q,"amount":{"value":5000,"currency":"USD"},"eventCode":%q,`+
		`"success":"true","eventDate":%q,"paymentMethod":%q,"additionalData":{"hmacSignature":%q}}}]}`,
		reference, original, order, code, time.Now().Format(time.RFC3339), method, base64.StdEncoding.EncodeToString(mac.Sum(nil))))
	must(r.Drain(r.Ctx))
}

func (r recorder) adyenStories() {
	r.order("reversed", "adyen-manual")
	r.adyen("reversed", "AUTHORISATION", "PSP1", "", "visa")
	r.adyen("reversed", "CAPTURE", "PSP2", "PSP1", "visa")
	r.adyen("reversed", "CANCEL_OR_REFUND", "PSP3", "PSP1", "visa")
	r.order("ideal", "adyen-manual") // paid only because Basic auth was checked, which lets the unsigned method count
	r.adyen("ideal", "AUTHORISATION", "PSP4", "", "ideal")
	r.adyen("ideal", "CHARGEBACK", "PSP4", "", "ideal")
}

func (r recorder) paymeStories() {
	create := func(id string, began time.Time) {
		r.order(id, "payme")
		r.Payme("CreateTransaction", fmt.Sprintf(`{"id":%q,"time":%d,"amount":5000,"account":{"order_id":%[1]q}}`, id, began.UnixMilli()))
	}
	create("payme-open", time.Now().AddDate(100, 0, 0)) // Payme's 12 hours count from its own time
	create("payme-expired", time.Now().Add(5*time.Second-12*time.Hour))
	create("payme-cancelled", time.Now())
	r.Payme("CancelTransaction", `{"id":"payme-cancelled","reason":3}`)

	create("payme-refunded", time.Now())
	r.Payme("PerformTransaction", `{"id":"payme-refunded"}`)
	r.Run("orders refundable payme-refunded no")
	r.Run("orders refundable payme-refunded yes")
	r.Payme("CancelTransaction", `{"id":"payme-refunded","reason":5}`)

	_, err := r.API.RegisterOrder(r.Ctx, "payme-delivered", admin.Registration{
		Amount: 5000, Currency: "UZS",
		Detail: json.RawMessage(`{"receipt_type":0,"items":[{"title":"Чой","price":5000,"count":1,"code":"00902001001000000","vat_percent":12}]}`),
	})
	must(err)
	create("payme-delivered", time.Now())
	r.Payme("PerformTransaction", `{"id":"payme-delivered"}`)
	r.Payme("SetFiscalData", `{"id":"payme-delivered","type":"PERFORM","fiscal_data":{"receipt_id":121,"fiscal_sign":"800031554082"}}`)
	r.Run("orders refundable payme-delivered no")
}

func (r recorder) clickStories() {
	attempt := func(order, id string, outcomes ...string) {
		r.order(order, "click")
		prepared := r.Click(order, id, "", "0").Get("merchant_prepare_id").String()
		for _, outcome := range outcomes {
			r.Click(order, id, prepared, outcome)
		}
	}
	attempt("click-open", "9001")
	attempt("click-paid", "9002", "0")
	attempt("click-failed", "9003", "-5017")
	attempt("click-contradicted", "9004", "0", "-5017")
}

// faults leaves a refused request, quarantined records, a partition that was resumed, and one that is stopped.
func (r recorder) faults() {
	forged, err := r.Tool(r.Ctx, "--data", r.Dev, "send", "payment.succeeded", "pending", "--forge")
	must(err)
	if forged.Run() == nil {
		log.Fatal("a forged webhook was accepted")
	}
	r.Await("the refusal is counted", func() bool { return len(r.column(`SELECT id FROM rejections`)) > 0 })
	r.postStripe("not JSON")

	client, err := r.KafkaClient(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(err)
	defer client.Close()
	produce := func(partition int32, headers ...string) {
		record := &kgo.Record{Topic: "payments.raw", Partition: partition, Value: []byte("{}")}
		for _, header := range headers {
			name, value, _ := strings.Cut(header, "=")
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: "tillwire-" + name, Value: []byte(value)})
		}
		must(client.ProduceSync(r.Ctx, record).FirstErr())
	}
	stop := func(partition int32) {
		must(r.Drain(r.Ctx))
		produce(partition, "format=1", "key=0badc0de", "kind=webhook", "endpoint=stripe", "source=stripe",
			"received-at="+time.Now().UTC().Format(time.RFC3339), "seal="+strings.Repeat("0", 64))
		r.Await("a partition stops", func() bool { return len(r.Status().Stopped) > 0 })
	}
	produce(0)
	stop(1)
	r.Run("resume --all")
	stop(2)
}
