package razorpay_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/internal/provider/razorpay/razorpaytest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// All that this file reads is from the tests of Razorpay's SDKs.

func TestPublicSignatures(t *testing.T) {
	var file struct {
		Vectors []struct {
			Name, Key, Body string
			Signature       string `json:"expected_signature"`
		}
	}
	Must(t, json.Unmarshal(PublicPayload(t, "razorpay/vectors.json"), &file))
	True(t, "there are vectors", len(file.Vectors) > 0)
	e, _ := Endpoint(t, razorpay)
	for _, vector := range file.Vectors {
		verifier, err := e.Verifier(config.Env{"SECRET": vector.Key})
		Must(t, err)
		header := http.Header{"X-Razorpay-Signature": {vector.Signature}}
		Equal(t, vector.Name, verifier(t.Context(), provider.Request{Header: header, Body: []byte(vector.Body), ReceivedAt: time.Now()}), nil)
		Equal(t, vector.Name+" with a space more", verifier(t.Context(), provider.Request{Header: header, Body: []byte(vector.Body + " "), ReceivedAt: time.Now()}), signature.ErrMismatch)
	}
}

func TestPublicPayloads(t *testing.T) {
	e, _ := Endpoint(t, razorpay+", order_id_key: merchant_order_id")
	for name, want := range map[string]string{
		"payment-authorized-card":       "pay_6koWN7bvxujzxM: attempt succeeded 1000000 INR, claim random order id",
		"payment-authorized-netbanking": "pay_JUEM4c0pSLpFEW: attempt authorized 12300 INR",
	} {
		events, err := e.Read(provider.Message{Body: PublicPayload(t, "razorpay/"+name+".json")})
		Must(t, err)
		Equal(t, name, Summary(events[0].Report), want)
	}
}

func TestPublicEntities(t *testing.T) {
	var payments struct{ Items []Entity }
	var refund, dispute Entity
	Must(t, json.Unmarshal(PublicPayload(t, "razorpay/api-order-payments.json"), &payments))
	Must(t, json.Unmarshal(PublicPayload(t, "razorpay/api-refund.json"), &refund))
	Must(t, json.Unmarshal(PublicPayload(t, "razorpay/api-dispute.json"), &dispute))
	server := New(t)
	server.Put(payments.Items[0], bare.MadeAt(time.Unix(1, 0)), refund.WithText("payment_id", "pay_1"), dispute.WithText("payment_id", "pay_1"))

	findings, err := connect(t, server, Secret).Query(t.Context(), about("pay_1", "pay_50sbkZA9AcyE5a"))
	Must(t, err)
	Equal(t, "findings", summaries(findings),
		"pay_1: attempt succeeded 5000 INR, refund fake_refund_id pending 2000 INR, dispute disp_XXXXXXXXXXXXX open 10000 INR; "+
			"pay_50sbkZA9AcyE5a: attempt authorized 5000 INR, claim 3453 (in progress)")
}
