package endpoint_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// A repeater gives one body to the first few requests, without a network.
type repeater struct {
	status, served int
	body           []byte
}

func (r *repeater) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/token") {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"access_token":"a"}`))}, nil
	}
	if r.served == 3 {
		return nil, errors.New("no more responses")
	}
	r.served++
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(bytes.NewReader(r.body))}, nil
}

// fuzzAPI has a client read any response in bounded memory. The valid one serves as an object, a list and an error.
func fuzzAPI(f *testing.F, keys, valid string) {
	hostile.AddJSON(f, valid)
	e, _ := providertest.Endpoint(f, keys)
	api := &repeater{}
	client, err := e.API.Connect(config.Env{"KEY": "sk_live_1"}, &http.Client{Transport: api})
	Must(f, err)
	query := func(ctx context.Context) {
		_, _ = client.Query(ctx, provider.Query{Order: "A", Payments: []*payment.Payment{{Key: payment.Key{ID: "pi_1"}}}})
	}
	list := func(ctx context.Context) {
		for _, err := range client.ListEvents(ctx, time.Unix(0, 0), time.Unix(1, 0)) {
			if err != nil {
				return
			}
		}
	}
	changes := func(ctx context.Context) {
		for _, err := range client.ListChanges(ctx, time.Unix(0, 0), time.Unix(1, 0)) {
			if err != nil {
				return
			}
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		check := func(what string, status int, call func(context.Context)) {
			run := func() {
				*api = repeater{status: status, body: body}
				call(t.Context())
			}
			run()
			True(t, what+" makes a request", api.served > 0)
			each := hostile.Bound{Fixed: hostile.EncodingJSON.Fixed * uint64(api.served), PerByte: 2 * hostile.Usual.PerByte} // it is also received
			each.Check(t, what, api.served*len(body), run)
		}
		check("Query", http.StatusOK, query)
		check("a refused Query", http.StatusBadRequest, query)
		if client.ListEvents != nil {
			check("ListEvents", http.StatusOK, list)
		}
		if client.ListChanges != nil {
			check("ListChanges", http.StatusOK, changes)
		}
	})
}

func FuzzStripeAPI(f *testing.F) {
	fuzzAPI(f, "provider: stripe, api: {key_env: KEY}",
		`{"object":"payment_intent","id":"pi_1","status":"succeeded","latest_charge":{"status":"succeeded"},"data":[{"id":"a"}],"has_more":true,"error":{}}`)
}

func FuzzRazorpayAPI(f *testing.F) {
	fuzzAPI(f, "provider: razorpay, api: {key_env: KEY, key_id: rzp_live_1}",
		`{"entity":"collection","items":[{"id":"pay_1","receipt":"A","status":"captured","payment_id":"pay_1"}],"error":{}}`)
}

func FuzzClickAPI(f *testing.F) {
	fuzzAPI(f, "provider: click, service_id: 1, api: {key_env: KEY, merchant_user_id: 1}",
		`{"error_code":0,"payment_id":7,"merchant_trans_id":"A","payment_status":2}`)
}

func FuzzPayPalAPI(f *testing.F) {
	fuzzAPI(f, "provider: paypal, webhook_id: W, api: {key_env: KEY, client_id: C}",
		`{"id":"pi_1","status":"COMPLETED","amount":{"value":"1","currency_code":"USD"},"links":[{"rel":"up","href":"/orders/O"}],"events":[{}],"items":[{"dispute_id":"D"}]}`)
}

func FuzzSquareAPI(f *testing.F) {
	fuzzAPI(f, "provider: square, url: https://shop.example, locations: [L], api: {key_env: KEY}",
		`{"payment":{"id":"pi_1","status":"COMPLETED","amount_money":{"amount":1,"currency":"USD"},"refund_ids":["R"]},"payments":[{"id":"P"}],"cursor":"a"}`)
}

func FuzzMollieAPI(f *testing.F) {
	fuzzAPI(f, "provider: mollie, api: {key_env: KEY}",
		`{"id":"pi_1","status":"paid","amount":{"value":"1","currency":"EUR"},"_embedded":{"payments":[{"id":"P"}],"refunds":[{"id":"R"}]}}`)
}
