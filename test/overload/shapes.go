package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/square/squaretest"
	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

const (
	everyAdapterConfig = `
orders: {unknown: create}
endpoints:
  adyen: {provider: adyen, capture: automatic, secrets: [{env: SECRET}]}
  click: {provider: click, service_id: 1, secrets: [{env: SECRET}]}
  hmac: {provider: hmac, secrets: [{env: SECRET}]}
  mollie: {provider: mollie, secrets: [{env: SECRET}]}
  payme: {provider: payme, secrets: [{env: SECRET}]}
  paypal: {provider: paypal, %s}
  square: {provider: square, url: "` + squaretest.URL + `", secrets: [{env: SECRET}]}
  razorpay: {provider: razorpay, secrets: [{env: SECRET}]}
  standard: {provider: standard, secrets: [{env: SECRET}]}
  stripe: {provider: stripe, secrets: [{env: SECRET}]}
`
	smallBytes   = 16 << 10 // the largest body that never waits for memory
	shapeSenders = 16       // of each size, signed and forged
	maxSends     = 30       // of a body that finds no room
)

// The schemes of the adapters that sign a whole body in a header.
var schemes = map[string]signature.Scheme{
	"hmac":     signature.HMAC{},
	"mollie":   signature.HMAC{SignatureHeader: "X-Mollie-Signature", Prefix: "sha256=", BodyOnly: true},
	"razorpay": signature.HMAC{SignatureHeader: "X-Razorpay-Signature", BodyOnly: true},
	"standard": signature.Standard{},
	"stripe":   signature.Stripe{},
}

// shapes sends each adapter its own message with hostile shapes in it, beside valid requests. The processor starts
// late, since it holds the most when it has a backlog.
func shapes(ctx context.Context, s *stage) (err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil { // for PayPal's certificate
		return err
	}
	s.Config = fmt.Sprintf(everyAdapterConfig, paypaltest.Settings(s.Dir))
	if err := s.readConfig(); err != nil {
		return err
	}
	for _, name := range endpoint.Providers() {
		if s.endpoints[string(name)] == nil {
			return fmt.Errorf("the scenario has no endpoint for %s", name)
		}
	}
	if err := s.startIngest(ctx); err != nil {
		return err
	}
	valid := s.genuine("valid, 3 KiB", 4, usualBytes, 20*time.Millisecond)
	stop := s.release(ctx, valid)
	sendTo := func(synchronous bool) {
		for _, name := range s.endpoints.Names() {
			if e := s.endpoints[name]; (e.Sync != nil) == synchronous {
				err = errors.Join(err, s.sendShapes(ctx, e))
			}
		}
	}
	sendTo(false)
	notStarted := s.startProcessor(ctx)
	if notStarted == nil {
		sendTo(true)
	}
	stop()
	if notStarted != nil {
		return notStarted
	}
	return errors.Join(err, valid.answers.judge(valid.String(), http.StatusOK), s.requireApplied(ctx, acknowledged(valid)))
}

// sendShapes sends small and large bodies, signed and forged, all at once.
func (s *stage) sendShapes(ctx context.Context, e *endpoint.Endpoint) error {
	verify, err := e.Verifier(s.Env)
	if err != nil {
		return err
	}
	signed := &shapeSender{crowd{name: e.Name + ", signed", from: providerAddress}, e, s.Env[secretVariable], verify}
	forged := &shapeSender{crowd{name: e.Name + ", forged", from: strangerAddress}, e, provider.NewSecret(), verify}
	if len(e.Secrets) == 0 {
		signed.secret = ""
	}
	var sending errgroup.Group
	for _, sender := range []*shapeSender{signed, forged} {
		for _, size := range []int{smallBytes, largestBytes} {
			sender.senders += shapeSenders
			sending.Go(func() error { return sender.sendAll(ctx, s.webhookURL(e.Name), size, s.Shapes) })
		}
	}
	return errors.Join(sending.Wait(),
		signed.answers.judge(signed.String(), queued(http.StatusOK, http.StatusBadRequest)...),
		forged.answers.judge(forged.String(), queued(http.StatusOK, http.StatusBadRequest)...),
		poll.Require(len(acknowledged(&signed.crowd)) > 0, "%s: none got 200", signed.name))
}

// A shapeSender is a crowd that sends each variant of an endpoint's message once.
type shapeSender struct {
	crowd
	endpoint *endpoint.Endpoint
	secret   string
	verify   provider.Verifier // with the true secret
}

// sendAll sends the variants of a size, or at most so many, evenly spread.
func (c *shapeSender) sendAll(ctx context.Context, url string, size, most int) error {
	valid, err := c.validMessage()
	if err != nil {
		return err
	}
	variants := variantsOf(string(valid.Body), size)
	count := min(cmp.Or(most, len(variants)), len(variants))
	var senders errgroup.Group
	senders.SetLimit(shapeSenders)
	for i := range count {
		senders.Go(func() error {
			return c.sendOne(ctx, url, provider.Message{Header: valid.Header, Body: variants[i*len(variants)/count].Bytes()})
		})
	}
	return senders.Wait()
}

func (c *shapeSender) validMessage() (message provider.Message, err error) {
	if c.endpoint.Webhook != nil {
		return c.endpoint.Webhook.Simulate(payment(), c.secret, time.Now())
	}
	_, err = c.endpoint.Sync.Simulate(payment(), c.secret, func(call provider.Message) ([]byte, error) {
		message = call
		return nil, nil
	})
	return message, err
}

// variantsOf adds a field that nothing reads, so that some variants keep a signature which is inside the body.
func variantsOf(valid string, size int) (variants []hostile.Variant) {
	if fields, isJSON := strings.CutPrefix(valid, "{"); isJSON {
		valid = `{"more":[],` + fields
		return hostile.JSON(valid, size-len(valid))
	}
	valid += "&more="
	for _, text := range hostile.Texts(size - len(valid)) {
		variants = append(variants, hostile.Variant{Before: valid, Shape: text})
	}
	return variants
}

// sign signs a message anew, unless its signature is inside its body.
func (c *shapeSender) sign(message provider.Message) (_ provider.Message, err error) {
	switch name := c.endpoint.Name; {
	case name == "paypal":
		return paypaltest.Signed(paypaltest.WebhookID+c.secret, string(message.Body)), nil
	case name == "square":
		return squaretest.Signed(c.secret, squaretest.URL, string(message.Body)), nil
	case schemes[name] != nil:
		message.Header, err = signature.Sign(schemes[name], c.secret, signature.Message{ID: payment().EventID, Time: time.Now(), Body: message.Body})
	}
	return message, err
}

// sendOne repeats a request until ingest has room to read it, and checks that the status follows from its signature.
func (c *shapeSender) sendOne(ctx context.Context, url string, message provider.Message) (err error) {
	if message, err = c.sign(message); err != nil {
		return err
	}
	want := []int{http.StatusOK} // also a synchronous provider's errors
	if c.endpoint.Sync == nil && c.verify(ctx, c.endpoint.SavedRequest(message.Header, message.Body, time.Now())) != nil {
		want = []int{http.StatusBadRequest, http.StatusTooManyRequests}
	}
	client := newClient(c.from)
	defer client.CloseIdleConnections()
	var got answer
	for range maxSends {
		got, err = c.post(ctx, client, url, "", message)
		if err != nil || slices.Contains(want, got.status) {
			return err
		}
		if !slices.Contains(queued(), got.status) {
			break
		}
	}
	return errors.Join(fmt.Errorf("%s: a body of %d bytes got %d, want one of %v", c.name, len(message.Body), got.status, want), got.failure)
}
