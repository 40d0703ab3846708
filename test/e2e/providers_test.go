package e2e

// This file is the suite that every provider passes. A new provider needs a row in samples.

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/mollie/mollietest"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/internal/provider/square/squaretest"
	"github.com/tillwire/tillwire/internal/tool/send"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A sample is what the suite cannot learn from an adapter's own simulation.
type sample struct {
	keys   string // those that the provider requires
	secret string
	lacks  []string // the types of step that it has no message for
	// onlyEnding is the status after a failure and a cancellation alike, where the protocol has one word for both.
	onlyEnding     string
	failureIsFinal bool // a payment that has failed is never authorized afterwards
	// Both of these are authentic. A synchronous provider is answered with a code.
	unknownType, unreadable         provider.Message
	unknownTypeCode, unreadableCode string
}

var disputeSteps = []string{provider.DisputeOpened, provider.DisputeWon, provider.DisputeLost}

func samples(t *testing.T) map[config.Enum]sample {
	signedWith := func(scheme signature.Scheme, unknownType string, lacks ...string) sample {
		sign := func(body string) provider.Message {
			header, err := signature.Sign(scheme, webhookSecret, signature.Message{ID: "msg_1", Time: time.Now(), Body: []byte(body)})
			Must(t, err)
			return provider.Message{Header: header, Body: []byte(body)}
		}
		return sample{secret: webhookSecret, lacks: lacks, unknownType: sign(unknownType), unreadable: sign(`{"cut off`)}
	}
	const generic = `{"id":"evt_1","type":"invoice.sent"}`
	return map[config.Enum]sample{
		"stripe":   signedWith(signature.Stripe{}, `{"id":"evt_1","object":"event","type":"customer.created","livemode":true,"data":{"object":{}}}`),
		"hmac":     signedWith(signature.HMAC{}, generic),
		"standard": signedWith(signature.Standard{}, generic),
		"razorpay": signedWith(razorpayScheme, `{"event":"settlement.processed"}`, provider.PaymentPending),
		"mollie": {
			secret: webhookSecret, lacks: []string{provider.DisputeOpened},
			unknownType: mollietest.SimpleEvent(webhookSecret, "hook.ping", ""), unreadable: mollietest.Signed(webhookSecret, `{"cut off`),
		},
		"paypal": {
			keys:        paypaltest.Settings(t.TempDir()),
			unknownType: paypaltest.Signed(paypaltest.WebhookID, `{"id":"WH-1","event_type":"BILLING.PLAN.CREATED"}`),
			unreadable:  paypaltest.Signed(paypaltest.WebhookID, `{"cut off`),
		},
		"square": {
			keys: "url: " + squaretest.URL, secret: webhookSecret, failureIsFinal: true,
			unknownType: squaretest.Signed(webhookSecret, squaretest.URL, `{"type":"webhooks.test_notification"}`),
			unreadable:  squaretest.Signed(webhookSecret, squaretest.URL, `{"cut off`),
		},
		"adyen": {
			keys: "capture: manual", secret: adyenKey, lacks: []string{provider.PaymentPending},
			unknownType: adyenBatch(adyenItem("REPORT_AVAILABLE", "P", "", "", 0, "")),
			unreadable:  adyenBatch(adyenItem("AUTHORISATION", "P", "", "A", -1, "")),
		},
		"payme": {
			secret: webhookSecret, onlyEnding: "cancelled",
			lacks:       slices.Concat(disputeSteps, []string{provider.PaymentAuthorized, provider.RefundFailed}),
			unknownType: provider.Message{Header: paymeAuth, Body: []byte(`{"id":1,"method":"SendInvoice","params":{}}`)}, unknownTypeCode: "-32601",
			unreadable: provider.Message{Header: paymeAuth, Body: []byte(`{"cut off`)}, unreadableCode: "-32700",
		},
		"click": {
			keys: "service_id: 41000", secret: webhookSecret, onlyEnding: "failed",
			lacks:       slices.Concat(disputeSteps, []string{provider.PaymentAuthorized, provider.RefundSucceeded, provider.RefundFailed}),
			unknownType: provider.Message{Body: []byte(clickAttempt{order: "A", action: "7"}.form().Encode())}, unknownTypeCode: "-3",
			unreadable: provider.Message{Body: []byte(clickAttempt{order: "A", amount: "plenty"}.form().Encode())}, unreadableCode: "-8",
		},
	}
}

// A trial is a system whose one endpoint, "shop", is of the provider under test.
type trial struct {
	*system
	sample
	sender *send.Sender
	isSync bool
}

func TestEveryProvider(t *testing.T) {
	t.Parallel()
	for _, name := range endpoint.Providers() {
		t.Run(string(name), func(t *testing.T) {
			s := newSystem(t)
			sample, covered := samples(t)[name]
			if !covered {
				t.Fatalf("provider %s has no row in samples", name)
			}
			s.Config, s.Env["SECRET"] = fmt.Sprintf("endpoints: {shop: {%s}}", providertest.WithSecret("provider: "+string(name)+", "+sample.keys)), sample.secret
			s.start()
			shop, from := s.senderTo("shop")
			isSync := shop.Sync != nil
			trial := trial{s, sample, from, isSync}

			trial.unknownTypesChangeNothing()
			trial.whatIsUnreadableChangesNothing()
			trial.forgeriesChangeNothing()
			trial.repeatsApplyOnce()
			trial.arrivalOrderDoesNotMatter()
		})
	}
}

func (s *system) senderTo(name string) (*endpoint.Endpoint, *send.Sender) {
	s.t.Helper()
	endpoints, err := endpoint.NewSet(s.parsedConfig())
	Must(s.t, err)
	from, err := send.New(endpoints[name], s.Env, s.ingest.url(config.IngestAddr), http.DefaultClient)
	Must(s.t, err)
	return endpoints[name], from
}

// stepInSoum is in the one currency that every provider takes.
func stepInSoum(stepType, order string) provider.Step {
	step := step(stepType, order)
	step.Amount, step.Currency, step.At = tiyin, "UZS", time.Now()
	return step
}

// taken may be called from any goroutine.
func (tr trial) taken(from *send.Sender, step provider.Step) bool {
	answer, err := from.Send(tr.t.Context(), step)
	Equal(tr.t, "the error of "+step.EventID, err, nil)
	return answer.Accepted
}

// postOdd sends an authentic message that cannot be applied. The provider must not be made to send it again.
func (tr trial) postOdd(what string, message provider.Message, code string) {
	got := tr.post("shop", message)
	Equal(tr.t, what+": status", got.status, http.StatusOK)
	True(tr.t, what+": "+got.body+" has the code "+code, !tr.isSync || code != "" && strings.Contains(got.body, code))
	tr.drain()
	Equal(tr.t, what+": events", Count(tr.t, tr.Database, "events"), 0)
}

func (tr trial) unknownTypesChangeNothing() {
	tr.postOdd("an unknown type", tr.unknownType, tr.unknownTypeCode)
	if !tr.isSync {
		tr.processor.awaitMetric(`tillwire_events_ignored_total{endpoint="shop",reason="unknown_type"}`, 1)
	}
}

func (tr trial) whatIsUnreadableChangesNothing() {
	tr.postOdd("an unreadable body", tr.unreadable, tr.unreadableCode)
	if !tr.isSync {
		tr.awaitRejections("unreadable", 1)
		Equal(tr.t, "records kept for a replay", len(tr.records(RawTopic)), 2)
	}
}

func (tr trial) forgeriesChangeNothing() {
	tr.registerSoum("forged")
	for _, stepType := range provider.StepTypes {
		answer, err := tr.sender.Forger().Send(tr.t.Context(), stepInSoum(stepType, "forged"))
		if slices.Contains(tr.lacks, stepType) {
			ErrorIs(tr.t, "the provider lacks "+stepType, err, provider.ErrNoSuchStep)
			continue
		}
		Must(tr.t, err)
		False(tr.t, "a forged "+stepType+" is taken", answer.Accepted)
	}
	Eventually(tr.t, "the forgeries are recorded", func() bool {
		rejections, err := tr.API.Rejections(tr.t.Context(), admin.Page{})
		return err == nil && slices.ContainsFunc(rejections.Data, func(r admin.Rejection) bool { return r.Reason == "signature_mismatch" })
	})
	Equal(tr.t, "after forgeries", tr.story("forged"), "")
	Equal(tr.t, "payments after forgeries", Count(tr.t, tr.Database, "payments"), 0)
}

func (tr trial) repeatsApplyOnce() {
	tr.registerSoum("repeated")
	success := stepInSoum(provider.PaymentSucceeded, "repeated")
	True(tr.t, "the first is taken", tr.taken(tr.sender, success))
	story, events := tr.story("repeated"), Count(tr.t, tr.Database, "events")
	var repeats sync.WaitGroup
	for range 10 {
		repeats.Go(func() { Equal(tr.t, "a repeat is taken", tr.taken(tr.sender, success), true) })
	}
	repeats.Wait()
	Equal(tr.t, "after repeats", tr.story("repeated"), story)
	Equal(tr.t, "events after repeats", Count(tr.t, tr.Database, "events"), events)
	Equal(tr.t, "captured", tr.order("repeated").Captured, tiyin)
	shipments := 0
	for _, event := range tr.published("repeated") {
		if event.Shippable() {
			shipments++
		}
	}
	Equal(tr.t, "shipments", shipments, 1)
}

// A story is played by the providers that have its last step, without any other that they lack.
var sharedStories = []struct {
	steps              []string
	status             string
	captured, refunded int64
}{
	{[]string{provider.PaymentPending, provider.PaymentFailed}, "failed", 0, 0},
	{[]string{provider.PaymentFailed, provider.PaymentAuthorized}, "authorized", 0, 0},
	{[]string{provider.PaymentPending, provider.PaymentAuthorized, provider.PaymentSucceeded}, "paid", tiyin, 0},
	{[]string{provider.PaymentAuthorized, provider.PaymentCancelled}, "cancelled", 0, 0},
	{[]string{provider.PaymentAuthorized, provider.PaymentSucceeded, provider.RefundSucceeded}, "refunded", tiyin, tiyin},
	{[]string{provider.PaymentSucceeded, provider.RefundSucceeded, provider.RefundFailed}, "paid", tiyin, 0},
	{[]string{provider.PaymentSucceeded, provider.DisputeOpened}, "disputed", tiyin, 0},
	{[]string{provider.PaymentSucceeded, provider.DisputeOpened, provider.DisputeWon}, "paid", tiyin, 0},
	{[]string{provider.PaymentSucceeded, provider.DisputeOpened, provider.DisputeLost}, "charged_back", tiyin, 0},
}

// arrivals returns the steps backwards, and in some seeded orders with a repeat.
func arrivals(steps []string, random *rand.Rand) [][]string {
	all := [][]string{slices.Clone(steps)}
	slices.Reverse(all[0])
	for range 3 {
		shuffled := append(slices.Clone(steps), steps[random.IntN(len(steps))])
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		all = append(all, shuffled)
	}
	return all
}

func (tr trial) arrivalOrderDoesNotMatter() {
	lacked := func(stepType string) bool { return slices.Contains(tr.lacks, stepType) }
	random, wanted := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	for number, story := range sharedStories {
		if lacked(story.steps[len(story.steps)-1]) {
			continue
		}
		if tr.failureIsFinal && slices.Contains(story.steps, provider.PaymentFailed) {
			story.status = "failed"
		}
		if story.status == "failed" || story.status == "cancelled" {
			story.status = cmp.Or(tr.onlyEnding, story.status)
		}
		for i, steps := range arrivals(slices.DeleteFunc(slices.Clone(story.steps), lacked), random) {
			order := fmt.Sprintf("%d-%d-%s", number, i, strings.Join(steps, "-"))
			wanted[order] = fmt.Sprintf("%s %d/%d", story.status, story.captured, story.refunded)
			tr.registerSoum(order)
			tr.play(order, steps)
		}
	}
	tr.drain()
	for id, want := range wanted {
		order := tr.order(id)
		status := string(order.Status)
		for _, review := range order.Reviews { // where the way that it came by forbids the last move
			Equal(tr.t, id+": review", review.Reason, "forbidden_transition")
			status = string(review.ProposedStatus)
		}
		Equal(tr.t, id, fmt.Sprintf("%s %d/%d", status, order.Captured, order.Refunded), want)
	}
}

// play sends steps in their order. A question that comes before its time is refused, and is asked again at the end.
func (tr trial) play(order string, steps []string) {
	var refused []provider.Step
	for _, stepType := range steps {
		if step := stepInSoum(stepType, order); !tr.taken(tr.sender, step) {
			refused = append(refused, step)
		}
	}
	for _, step := range refused {
		True(tr.t, step.EventID+" may be refused", tr.isSync)
		tr.taken(tr.sender, step)
	}
}
