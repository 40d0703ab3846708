package razorpay_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/internal/provider/razorpay/razorpaytest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func of(e Entity, amount int64) Entity { return e.With("amount", strconv.FormatInt(amount, 10)) }

// sold returns a payment's own event, and those of some types that have further entities.
func sold(types string, p Entity, more ...Entity) [][]byte {
	events := [][]byte{Event("payment.captured", 1, p)}
	for eventType := range strings.FieldsSeq(types) {
		events = append(events, Event(eventType, 1, append(more, p)...))
	}
	return events
}

var (
	ordered    = bare.WithText("order_id", "order_1")
	paidOrder  = PaidOrder("order_1", "A")
	offered    = paidOrder.WithText("offer_id", "offer_1")
	withFee    = of(ordered, 5118).With("fee", "118").With("tax", "18")
	secondPart = of(ordered, 2000).WithText("id", "pay_2")
	taxed      = of(Invoice("inv_1", "A"), 5900).With("tax_amount", "900")
	magic      = of(paidOrder, 4700).With("line_items_total", "5000").With("shipping_fee", "700").With("promotions", `[{"value":600},{"value":400}]`)

	firstCharge = bare.WithText("invoice_id", "inv_1")
	renewal     = paid.WithText("id", "pay_2").WithText("invoice_id", "inv_2")
)

var flows = map[string]struct {
	events [][]byte
	want   string
}{
	"an offer":                         {sold("order.paid", of(paid, 4000), offered), "paid 4000/0"},
	"one of several offers":            {sold("order.paid", of(bare, 4000), paidOrder.With("offers", `["offer_1","offer_2"]`).With("amount_paid", "4000")), "paid 4000/0"},
	"an offer that was not used":       {sold("order.paid", paid, offered), "paid 5000/0"},
	"an offer, refunded":               {append(sold("order.paid", of(paid, 4000), offered), Event("refund.processed", 2, of(paid, 4000), Refund("rfnd_1", "pay_1", "processed", 4000))), "refunded 4000/4000"},
	"an offer on a smaller order":      {sold("order.paid", of(paid, 3000), of(offered, 4000).With("amount_paid", "4000")), "pending 3000/0 ?underpaid"},
	"an offer in another currency":     {sold("order.paid", of(paid, 4000), offered.WithText("currency", "USD")), "pending 4000/0 ?underpaid"},
	"too little, and no offer":         {sold("order.paid", of(paid, 4000), paidOrder.With("offers", "{}")), "pending 4000/0 ?underpaid"},
	"the customer's fee":               {sold("order.paid", withFee, paidOrder), "paid 5118/0"},
	"one that the payment states":      {sold("", withFee.For("A").WithText("fee_bearer", "customer")), "paid 5118/0"},
	"the customer's share of it":       {sold("order.paid", of(withFee, 5059), paidOrder), "paid 5059/0"},
	"the shop's fee":                   {sold("order.paid", of(withFee, 5000).WithText("fee_bearer", "platform"), paidOrder), "paid 5000/0"},
	"more than the fee":                {sold("order.paid", of(withFee, 5200), paidOrder), "paid 5200/0 ?overpaid"},
	"a fee that cannot be read":        {sold("order.paid", withFee.WithText("fee", "some"), paidOrder), "paid 5118/0 ?overpaid"},
	"Magic Checkout":                   {sold("order.paid", of(bare, 4700), magic), "paid 4700/0"},
	"Magic Checkout with an offer":     {sold("order.paid", of(bare, 4200), magic.With("amount_paid", "4700").WithText("offer_id", "offer_1")), "paid 4200/0"},
	"figures that do not add up":       {sold("order.paid", of(bare, 4700), magic.With("shipping_fee", "0")), "pending 4700/0 ?underpaid"},
	"a link's reference":               {sold("payment_link.paid", bare, PaymentLink("plink_1", "A")), "paid 5000/0"},
	"a link's notes":                   {sold("payment_link.paid", bare, PaymentLink("plink_1", "7").For("A"), PaidOrder("order_1", "7")), "paid 5000/0"},
	"a link with an offer":             {sold("order.paid payment_link.paid", of(bare, 4000), PaymentLink("plink_1", "A"), offered), "paid 4000/0"},
	"a part of a link":                 {sold("payment_link.partially_paid", of(bare, 3000), PaymentLink("plink_1", "A"), Order("order_1", "A").WithText("offer_id", "offer_1")), "pending 3000/0 ?underpaid"},
	"an order in parts":                {append(sold("", of(paid, 3000)), sold("order.paid", secondPart, paidOrder)...), "paid 5000/0"},
	"the last part is not an offer":    {sold("order.paid", secondPart, offered.With("partial_payment", "true")), "pending 2000/0 ?underpaid"},
	"an invoice's receipt":             {sold("invoice.paid", bare, Invoice("inv_1", "A")), "paid 5000/0"},
	"an invoice's notes":               {sold("invoice.paid", bare, Invoice("inv_1", "7").For("A")), "paid 5000/0"},
	"an invoice that adds tax":         {sold("invoice.paid", of(bare, 5900), taxed), "paid 5900/0"},
	"one whose tax is included":        {sold("invoice.paid", bare, of(taxed, 5000)), "paid 5000/0"},
	"tax and the customer's fee":       {append(sold("invoice.paid", of(withFee, 6018), taxed, of(paidOrder, 5900)), Event("order.paid", 1, of(withFee, 6018), of(paidOrder, 5900))), "paid 6018/0"},
	"an invoice in parts":              {append(sold("invoice.partially_paid", of(bare, 3000), Invoice("inv_1", "A")), sold("invoice.paid", secondPart, Invoice("inv_1", "A"))...), "paid 5000/0"},
	"a subscription's first charge":    {sold("subscription.charged", firstCharge.WithText("captured", "1"), Subscription("sub_1", 1).For("A")), "paid 5000/0"},
	"a renewal with the first's notes": {append(sold("subscription.charged", firstCharge, Subscription("sub_1", 1).For("A")), sold("subscription.charged", renewal, Subscription("sub_1", 2).For("A"))...), "paid 5000/0"},
	"a subscription's invoice":         {sold("invoice.paid", bare, Invoice("inv_2", "").For("A").WithText("subscription_id", "sub_1")), "pending 0/0"},
}

func webhooks(bodies [][]byte) (messages []provider.Message) {
	for _, body := range bodies {
		messages = append(messages, provider.Message{Body: body})
	}
	return messages
}

func TestFlowsEndTheSameInEveryOrder(t *testing.T) {
	e, _ := Endpoint(t, razorpay)
	for name, flow := range flows {
		t.Run(name, func(t *testing.T) { EndsAs(t, e, "INR", webhooks(flow.events), flow.want) })
	}
}

func TestAnOfferReachesItsOrderOnlyWithItsDiscount(t *testing.T) {
	e, _ := Endpoint(t, razorpay)
	events := sold("order.paid", of(ordered, 4000), offered)
	EndsAs(t, e, "INR", webhooks(events[:1]), "pending 0/0")
	EndsAs(t, e, "INR", webhooks(events[1:]), "paid 4000/0")
}

func TestWhatNamesTheOrder(t *testing.T) {
	const money = "pay_1: attempt succeeded 5000 INR"
	noting := func(notes string) Entity { return bare.With("notes", notes) }
	charged := Event("subscription.charged", 0, firstCharge, Subscription("sub_1", 2).For("A"))
	for _, c := range []struct {
		keys string
		body []byte
		want string
	}{
		{"order_id_key: [cart, order_id]", Event("payment.captured", 0, noting(`{"order_id":"A","cart":"B"}`)), money + ", claim B"},
		{"order_id_key: [cart, order_id]", Event("order.paid", 0, paid, paidOrder.With("notes", `{"cart":"B"}`)), money + ", claim A"},
		{"order_id_key: cart", Event("payment.captured", 0, noting(`{"order_id":"A","address":"x"}`)), money + ", unused_key address, unused_key order_id"},
		{"order_id_key: cart", authorized, "pay_1: attempt authorized 5000 INR, unused_key order_id"},
		{"order_id_key: cart", failed, "pay_1: attempt failed 5000 INR"},
		{"renewals: ignore", charged, money + ", renewal"},
		{"renewals: orders", charged, money + ", renewal inv_1 5000 INR"},
	} {
		e, _ := Endpoint(t, razorpay+", "+c.keys)
		events, err := e.Read(provider.Message{Body: c.body})
		Must(t, err)
		Equal(t, c.keys, Summary(events[0].Report), c.want)
	}
	e, _ := Endpoint(t, razorpay)
	Equal(t, "an invoice without a payment", Outcome(e, provider.Message{Body: Event("invoice.paid", 0, taxed)}), "no_payment")
}

func TestTheAPIGivesWhatTheWebhooksWould(t *testing.T) {
	later := Began.Add(time.Second)
	billed := func(id string) Entity { return Invoice(id, "").WithText("subscription_id", "sub_1") }
	for name, c := range map[string]struct {
		account     []Entity
		facts, ends string
	}{
		"an offer": {[]Entity{offered, of(ordered, 4000)}, "claim A, adjustment discount 1000 INR, price 5000 INR", "paid 4000/0"},
		"an old order, named in the notes": {
			[]Entity{offered.WithText("receipt", "7").MadeAt(Began.Add(-time.Hour)), of(ordered, 4000).For("A")},
			"claim A, adjustment discount 1000 INR, price 5000 INR", "paid 4000/0",
		},
		"the customer's fee": {[]Entity{paidOrder, withFee}, "claim A, adjustment fee 118 INR, price 5000 INR", "paid 5118/0"},
		"Magic Checkout": {
			[]Entity{magic, of(ordered, 4700)}, "claim A, adjustment discount 1000 INR, adjustment shipping 700 INR, price 5000 INR", "paid 4700/0",
		},
		"an invoice": {
			[]Entity{of(paidOrder, 5900), taxed, of(ordered, 5900).WithText("invoice_id", "inv_1")}, "claim A, adjustment tax 900 INR, price 5000 INR", "paid 5900/0",
		},
		"a first charge": {[]Entity{Subscription("sub_1", 2).For("A"), billed("inv_1"), billed("inv_2").MadeAt(later), firstCharge}, "claim A", "paid 5000/0"},
		"a renewal": {
			[]Entity{Subscription("sub_1", 2).For("A"), billed("inv_1"), billed("inv_2").MadeAt(later), paid.WithText("invoice_id", "inv_2")}, "renewal", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := New(t)
			server.Put(c.account...)
			api := connect(t, server, Secret)
			findings, err := api.Query(t.Context(), about("pay_1"))
			Must(t, err)
			_, facts, _ := strings.Cut(summaries(findings), ", ")
			Equal(t, "the query", facts, c.facts)

			var messages []provider.Message
			for page, err := range api.ListEvents(t.Context(), Began, Began.Add(time.Minute)) {
				Must(t, err)
				messages = append(messages, page...)
			}
			e, _ := Endpoint(t, razorpay)
			events, err := e.Read(messages[0])
			Must(t, err)
			Equal(t, "the backfill's first event", Summary(events[0].Report), summaries(findings))
			if c.ends != "" {
				EndsAs(t, e, "INR", messages, c.ends)
			}
		})
	}
}

func TestAPaymentIsNotToldWithoutItsOrderAndInvoice(t *testing.T) {
	server := New(t)
	server.Put(PaidOrder("order_1", "7"), Subscription("sub_1", 2), Invoice("inv_1", "").WithText("subscription_id", "sub_1"), ordered.For("A").WithText("invoice_id", "inv_1"))
	for _, path := range []string{"orders/order_1", "invoices/inv_1", "subscriptions/sub_1", "invoices"} {
		server.Fail(path, 403)
		findings, err := connect(t, server, Secret).Query(t.Context(), about("pay_1"))
		True(t, path+" fails the query", len(findings) == 0 && strings.Contains(fmt.Sprint(err), "GET /"+path+":"))
		server.Fail(path, 0)
	}
}

func TestABankDebitIsDelayed(t *testing.T) {
	server := New(t)
	server.Put(Payment("pay_1", "created").For("A").WithText("method", "emandate"), Payment("pay_2", "created").For("A").WithText("method", "card"))
	findings, err := connect(t, server, Secret).Query(t.Context(), about("pay_1", "pay_2"))
	Must(t, err)
	Equal(t, "findings", summaries(findings),
		"pay_1: attempt pending 5000 INR, claim A, delayed (in progress); pay_2: attempt pending 5000 INR, claim A (in progress)")
}

func TestOldDisputesAreNotAllRead(t *testing.T) {
	server := New(t)
	for i := range 300 {
		server.Put(Dispute(fmt.Sprint("old_", i), "pay_9", "won", "chargeback").MadeAt(Began.Add(time.Duration(i-1000) * time.Hour)))
	}
	server.Put(paid, Dispute("disp_1", "pay_1", "open", "chargeback"))
	for i := range 150 {
		server.Put(Dispute(fmt.Sprint("new_", i), "pay_9", "open", "chargeback").MadeAt(Began.Add(time.Duration(i) * time.Second)))
	}
	findings, err := connect(t, server, Secret).Query(t.Context(), about("pay_1"))
	Must(t, err)
	Equal(t, "findings", summaries(findings), "pay_1: attempt succeeded 5000 INR, claim A, dispute disp_1 open 5000 INR")
	Equal(t, "pages", len(slices.DeleteFunc(server.Requests(), func(path string) bool { return path != "disputes" })), 2)
}

func TestSimulatedAdjustments(t *testing.T) {
	type sizes = map[payment.AdjustmentKind]int64
	e, webhook := Endpoint(t, razorpay)
	simulate := func(stepType string, amount int64, adjustments sizes) (provider.Message, error) {
		return webhook.Simulate(provider.Step{
			Type: stepType, Order: "A", Payment: "pay_1", Amount: amount, Currency: "INR", Adjustments: adjustments, At: Began,
		}, "secret", Began)
	}
	for amount, adjustments := range map[int64]sizes{
		3500: {payment.Discount: 1500}, 5118: {payment.Fee: 118}, 5900: {payment.Tax: 900}, 5700: {payment.Shipping: 700},
		5218: {payment.Discount: 1500, payment.Fee: 118, payment.Tax: 900, payment.Shipping: 700},
	} {
		message, err := simulate(provider.PaymentSucceeded, amount, adjustments)
		Must(t, err)
		EndsAs(t, e, "INR", []provider.Message{message}, fmt.Sprintf("paid %d/0", amount))
		events, err := e.Read(message)
		Must(t, err)
		for kind, size := range adjustments {
			True(t, string(kind)+" is read back", strings.Contains(Summary(events[0].Report), fmt.Sprintf("adjustment %s %d INR", kind, size)))
		}
	}
	for stepType, kind := range map[string]payment.AdjustmentKind{
		provider.PaymentSucceeded: payment.Tip, provider.PaymentAuthorized: payment.Discount, provider.RefundSucceeded: payment.Fee,
	} {
		_, err := simulate(stepType, 5000, sizes{kind: 1})
		True(t, fmt.Sprint(stepType, " with a ", kind, " is refused"), errors.Is(err, provider.ErrNoSuchStep))
	}
}

func TestOnlyTheEventOfACaptureDatesIt(t *testing.T) {
	e, _ := Endpoint(t, razorpay)
	cutOver, refunded := Began.Add(30*time.Second), refund("processed", "rfnd_1", "processed", 700)
	Equal(t, "an old hold, captured later", SucceededBefore(t, e, cutOver, webhooks([][]byte{authorized, captured, refunded})...), payment.No)
	Equal(t, "a refund alone", SucceededBefore(t, e, cutOver, webhooks([][]byte{refunded})...), payment.Maybe)
	Equal(t, "an old capture", SucceededBefore(t, e, cutOver.Add(time.Minute), webhooks([][]byte{captured, refunded})...), payment.Yes)
}

func TestAPaymentKeepsTheIDsThatLedToIt(t *testing.T) {
	e, _ := Endpoint(t, razorpay)
	of := func(p Entity) string {
		return References(t, e, provider.Message{Body: Event("payment_link.paid", 0, p, PaymentLink("plink_1", "A"))})
	}
	Equal(t, "all three", of(bare.With("order_id", `"order_1"`).With("invoice_id", `"inv_1"`)), "order_1 inv_1 plink_1")
	Equal(t, "with one that is no id", of(bare.With("order_id", strconv.Quote(strings.Repeat("x", 256)))), "plink_1")
}
