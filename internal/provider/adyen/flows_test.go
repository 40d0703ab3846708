package adyen_test

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func (i item) by(method string) item { return i.with(func(i *item) { i.method = method }) }
func (i item) of(value int64) item   { return i.with(func(i *item) { i.value = value }) }
func (i item) saying(additional string) item {
	return i.with(func(i *item) { i.additional += " " + additional })
}

func paying(reference string, value int64) item {
	return item{code: "AUTHORISATION", reference: reference, order: "A", value: value}
}

var (
	byKlarna = authorised.by("klarna")
	inReview = authorised.saying("fraudResultType=AMBER")
	accepted = later("MANUAL_REVIEW_ACCEPT", "M", 5000)
	rejected = later("MANUAL_REVIEW_REJECT", "M", 5000)
	tipped   = authorised.of(5600).saying("extraCostsValueGratuity=500 extraCostsValueSurcharge=100 extraCostsCurrency=EUR")

	opened    = item{code: "ORDER_OPENED", reference: "O", order: "A", value: 5000}
	giftCard  = paying("P", 3000).by("givex")
	completed = item{code: "ORDER_CLOSED", reference: "O", order: "A", value: 5000}.saying("order-1-pspReference=P order-1-paymentAmount=EUR+30.00")
	abandoned = completed.refused()
)

func TestFlowsEndTheSameInEveryOrder(t *testing.T) {
	for name, flow := range map[string]struct {
		keys  string
		items []item
		want  string
		plain string // without Basic auth, if that differs
	}{
		"pay later":                         {automatic, []item{byKlarna}, "authorized 0/0", ""},
		"pay later, captured":               {automatic, []item{byKlarna, captured}, "paid 5000/0", ""},
		"pay later, lapsed":                 {automatic, []item{byKlarna, expired}, "cancelled 0/0", ""},
		"pay later, reversed":               {automatic, []item{byKlarna, reversed.by("klarna")}, "cancelled 0/0", ""},
		"a method that the config adds":     {automatic + ", manual_methods: [PayPal]", []item{authorised.by("paypal")}, "authorized 0/0", ""},
		"a method with a like name":         {automatic, []item{authorised.by("zipper")}, "paid 5000/0", ""},
		"pay later with automatic capture":  {automatic + ", immediate_methods: [klarna]", []item{byKlarna}, "paid 5000/0", "authorized 0/0"},
		"a payment that passed its checks":  {automatic, []item{authorised.saying("fraudResultType=GREEN fraudManualReview=false")}, "paid 5000/0", ""},
		"in review":                         {automatic, []item{inReview}, "pending 0/0", ""},
		"in review, by the other field":     {automatic, []item{authorised.saying("fraudManualReview=true")}, "pending 0/0", ""},
		"accepted":                          {automatic, []item{inReview, accepted}, "paid 5000/0", ""},
		"accepted under the payment's id":   {automatic, []item{inReview, outcome("MANUAL_REVIEW_ACCEPT", "P")}, "paid 5000/0", ""},
		"an acceptance that failed":         {automatic, []item{inReview, accepted.refused()}, "pending 0/0", ""},
		"accepted, and still a hold":        {manual, []item{inReview, accepted}, "authorized 0/0", ""},
		"accepted, and captured":            {manual, []item{inReview, accepted, captured}, "paid 5000/0", ""},
		"pay later, accepted":               {automatic, []item{inReview.by("klarna"), accepted}, "authorized 0/0", ""},
		"an immediate method in review":     {manual + ", immediate_methods: [ideal]", []item{inReview.by("ideal")}, "pending 0/0", ""},
		"an immediate method, accepted":     {manual + ", immediate_methods: [ideal]", []item{inReview.by("ideal"), accepted}, "paid 5000/0", "authorized 0/0"},
		"captured without a decision":       {manual, []item{inReview, captured}, "pending 5000/0", ""},
		"a delayed capture in review":       {automatic, []item{inReview, captured}, "pending 5000/0", ""},
		"a tip, captured in review":         {manual, []item{tipped.saying("fraudResultType=AMBER"), captured.of(5600)}, "pending 5600/0", ""},
		"captured in review, and paid too":  {automatic, []item{inReview, captured, paying("Q", 5000)}, "paid 10000/0 ?overpaid", ""},
		"rejected":                          {automatic, []item{inReview, rejected}, "cancelled 0/0", ""},
		"rejected, and reversed":            {automatic, []item{inReview, rejected, reversed.as("refund")}, "cancelled 0/0", ""},
		"rejected, and refunded":            {automatic, []item{inReview, rejected, refunded.of(5000)}, "cancelled 0/0", ""},
		"rejected after a capture":          {manual, []item{inReview, captured, rejected}, "cancelled 5000/5000", ""},
		"accepted, and then rejected":       {automatic, []item{inReview, accepted, rejected}, "cancelled 0/0", ""},
		"rejected, and paid another way":    {automatic, []item{inReview, rejected, paying("Q", 5000)}, "paid 5000/0", ""},
		"a chargeback that is lost at once": {automatic, []item{authorised, chargeback.saying("disputeStatus=Lost defendable=false")}, "charged_back 5000/0", ""},
		"one that cannot be defended":       {automatic, []item{authorised, later("NOTIFICATION_OF_CHARGEBACK", "D", 5000), chargeback.saying("defendable=false")}, "charged_back 5000/0", ""},
		"one of a direct debit":             {automatic, []item{authorised, chargeback.by("sepadirectdebit")}, "charged_back 5000/0", ""},
		"one that the shop accepts later":   {automatic, []item{authorised, chargeback.saying("disputeStatus=Undefended defendable=true"), chargeback.saying("disputeStatus=Accepted")}, "charged_back 5000/0", ""},
		"one that Adyen defends":            {automatic, []item{authorised, chargeback.saying("defendable=false autoDefended=true")}, "disputed 5000/0", ""},
		"one that is only announced":        {automatic, []item{authorised, later("NOTIFICATION_OF_CHARGEBACK", "D", 5000).saying("defendable=false")}, "disputed 5000/0", ""},
		"a lost one that is reversed":       {automatic, []item{authorised, chargeback.saying("disputeStatus=Lost"), outcome("CHARGEBACK_REVERSED", "D")}, "paid 5000/0", ""},
		"a first part":                      {automatic, []item{opened, giftCard}, "pending 3000/0 ?underpaid", ""},
		"an order in parts":                 {automatic, []item{opened, giftCard, paying("Q", 2000), completed}, "paid 5000/0", ""},
		"an abandoned one":                  {automatic, []item{opened, giftCard, abandoned}, "cancelled 0/0", ""},
		"abandoned, with a refund":          {automatic, []item{giftCard, abandoned, refunded.of(3000)}, "cancelled 0/0", ""},
		"abandoned, with a reversal":        {automatic, []item{giftCard, abandoned, reversed}, "cancelled 0/0", ""},
		"abandoned after a capture":         {manual, []item{giftCard, captured.of(3000), abandoned}, "cancelled 3000/3000", "cancelled 3000/0 ?underpaid"},
		"a later part, after that": {
			automatic, []item{giftCard, captured.of(3000), abandoned, paying("Q", 2000)}, "cancelled 5000/3000 ?underpaid", "cancelled 5000/0 ?underpaid",
		},
		"abandoned, and begun again": {automatic, []item{giftCard, abandoned, paying("Q", 5000)}, "paid 5000/0", ""},
		"two parts abandoned": {
			automatic, []item{giftCard, paying("Q", 1000), abandoned.saying("order-2-pspReference=Q order-2-paymentAmount=plenty")}, "cancelled 0/0", "",
		},
		"a tip and a surcharge":             {automatic, []item{tipped}, "paid 5600/0", "paid 5600/0 ?overpaid"},
		"a tip on a hold":                   {manual, []item{tipped, captured.of(5600)}, "paid 5600/0", "paid 5600/0 ?overpaid"},
		"a terminal's fields":               {automatic, []item{authorised.of(5600).saying("posAmountGratuityValue=500 surchargeAmount=100")}, "paid 5600/0", "paid 5600/0 ?overpaid"},
		"only the sum of the extra costs":   {automatic, []item{authorised.of(5600).saying("extraCostsValue=600")}, "paid 5600/0", "paid 5600/0 ?overpaid"},
		"a tip in the total already":        {automatic, []item{tipped.of(5000)}, "paid 5000/0", ""},
		"a tip on too little":               {automatic, []item{tipped.of(4000)}, "pending 4000/0 ?underpaid", ""},
		"a tip that explains only a part":   {automatic, []item{tipped.of(6000)}, "paid 6000/0 ?overpaid", ""},
		"extra costs in another currency":   {automatic, []item{authorised.of(5600).saying("extraCostsValue=600 extraCostsCurrency=USD")}, "paid 5600/0 ?overpaid", ""},
		"extra costs that are not a number": {automatic, []item{authorised.of(5600).saying("extraCostsValue=6.00")}, "paid 5600/0 ?overpaid", ""},
	} {
		t.Run(name, func(t *testing.T) {
			e, _ := Endpoint(t, flow.keys+login)
			EndsAs(t, e, "EUR", messages(flow.items, true), flow.want)
			EndsAs(t, e, "EUR", messages(flow.items, false), cmp.Or(flow.plain, flow.want))
		})
	}
}

func TestARefundIsDatedOnlyWithBasicAuth(t *testing.T) {
	e, _ := Endpoint(t, automatic+login)
	for _, authenticated := range []bool{true, false} {
		events, err := e.Read(provider.Message{Body: body(refunded.on(2)), BasicAuthOK: authenticated})
		Must(t, err)
		Equal(t, "dated", new(payment.Payment).With(events[0].Report.Facts).Totals("EUR").FirstRefundAt != 0, authenticated)
	}
}

func TestEveryPayLaterMethodWaitsForItsCapture(t *testing.T) {
	e, _ := Endpoint(t, automatic)
	for _, method := range []string{
		"klarna", "klarna_account", "klarna_paynow", "klarna_b2b", "afterpay_default", "afterpaytouch", "afterpaytouch_US", "clearpay",
		"riverty", "riverty_account", "ratepay", "ratepay_directdebit", "facilypay_3x", "affirm", "zip", "paybright",
	} {
		events, err := e.Read(provider.Message{Body: body(authorised.by(method))})
		Must(t, err)
		Equal(t, method, Summary(events[0].Report), "P: attempt authorized, approval 5000 EUR, delayed, claim A")
	}
}

func TestAnAbandonedOrderEndsOnlyThePartsThatSucceeded(t *testing.T) {
	e, webhook := Endpoint(t, automatic)
	sent := body(abandoned.saying("order-2-pspReference=Q order-2-success=false order-3-pspReference=R order-3-success=true"))
	events, err := e.Read(provider.Message{Body: sent})
	Must(t, err)
	var got []string
	for _, ev := range events {
		got = append(got, ev.ID+" "+Summary(ev.Report))
	}
	Equal(t, "events", fmt.Sprint(got), "[Shop:ORDER_CLOSED:O:false:1 P: attempt cancelled, clearance failed, release 3000 EUR "+
		"Shop:ORDER_CLOSED:O:false:3 R: attempt cancelled, clearance failed]")
	Equal(t, "key", webhook.Key(sent), "A")
	for _, i := range []item{opened, completed, opened.with(func(i *item) { i.code = "ORDER_CLOSED" }).refused()} {
		Equal(t, i.code, Outcome(e, provider.Message{Body: body(i)}), "no_payment")
	}
}

func TestWhichFieldNamesTheOrder(t *testing.T) {
	e, webhook := Endpoint(t, manual+login+", order_id_key: [cart, merchantOrderReference]")
	const hold = "P: attempt authorized, approval 5000 EUR, "
	for _, c := range []struct {
		item      item
		key, want string
	}{
		{authorised.saying("metadata.cart=B merchantOrderReference=C"), "B", "claim B"},
		{authorised.saying("merchantOrderReference=C"), "C", "claim C"},
		{authorised.saying("paymentLinkId=PL1 metadata.other=B"), "A", "claim A"},
		{authorised.with(func(i *item) { i.order = "" }).saying("metadata.basket=B authCode=1"), "P", "unused_key basket"},
	} {
		events, err := e.Read(provider.Message{Body: body(c.item), BasicAuthOK: true})
		Must(t, err)
		Equal(t, c.item.additional, Summary(events[0].Report), hold+c.want)
		Equal(t, c.item.additional+": key", webhook.Key(body(c.item)), c.key)
	}
	events, err := e.Read(provider.Message{Body: body(authorised.saying("metadata.cart=B"))})
	Must(t, err)
	Equal(t, "without Basic auth", Summary(events[0].Report), hold+"claim A")
}

func TestSimulatedAdjustments(t *testing.T) {
	type sizes = map[payment.AdjustmentKind]int64
	step := provider.Step{Type: provider.PaymentSucceeded, Order: "A", Payment: "P", Amount: 5600, Currency: "CLP", Adjustments: sizes{payment.Tip: 500, payment.Fee: 100}}
	for _, keys := range []string{automatic, manual} {
		e, webhook := Endpoint(t, keys+login)
		message, err := webhook.Simulate(step, hexKey, time.Now())
		Must(t, err)
		message.BasicAuthOK = true
		EndsAs(t, e, "CLP", []provider.Message{message}, "paid 5600/0")
	}

	refused := func(what, keys string, step provider.Step) {
		_, webhook := Endpoint(t, keys)
		_, err := webhook.Simulate(step, hexKey, time.Now())
		True(t, what+" is refused", errors.Is(err, provider.ErrNoSuchStep))
	}
	refused("a tip without Basic auth", automatic, step)
	refused("a discount", automatic+login, provider.Step{Type: provider.PaymentSucceeded, Adjustments: sizes{payment.Discount: 1}})
	refused("a tip on a refund", automatic+login, provider.Step{Type: provider.RefundSucceeded, Adjustments: sizes{payment.Tip: 1}})
}

func TestASuccessIsDatedByItsCapture(t *testing.T) {
	cutOver := time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)
	for name, story := range map[string]struct {
		keys  string
		items []item
		want  payment.Answer
	}{
		"an old automatic capture":       {automatic + login, []item{authorised.on(1), refunded.on(9)}, payment.Yes},
		"an old capture":                 {manual + login, []item{authorised.on(1), captured.on(2)}, payment.Yes},
		"an old hold, captured later":    {manual + login, []item{authorised.on(1), captured.on(9)}, payment.No},
		"dates that nothing vouches for": {automatic, []item{authorised.on(1)}, payment.No},
	} {
		e, _ := Endpoint(t, story.keys)
		Equal(t, name, SucceededBefore(t, e, cutOver, messages(story.items, story.keys != automatic)...), story.want)
	}
}
