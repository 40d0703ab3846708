package adyen_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// The vectors are from the tests of Adyen's API libraries.
func TestPublicSignatures(t *testing.T) {
	var file struct {
		Vectors []struct {
			Name string
			Key  string `json:"key_hex"`
			Item json.RawMessage
		}
	}
	Must(t, json.Unmarshal(PublicPayload(t, "adyen/vectors.json"), &file))
	True(t, "there are vectors", len(file.Vectors) > 0)
	for _, vector := range file.Vectors {
		body := fmt.Appendf(nil, `{"live":"false","notificationItems":[{"NotificationRequestItem":%s}]}`, vector.Item)
		Equal(t, vector.Name, verifierOf(t, signature.Secret{Value: vector.Key})(t.Context(), provider.Request{Body: body, ReceivedAt: now}), nil)
		Equal(t, vector.Name+" under another key", verifierOf(t, signature.Secret{Value: hexKey})(t.Context(), provider.Request{Body: body, ReceivedAt: now}), signature.ErrMismatch)
	}
}

// The payloads are the fixtures of Adyen's Java library, and the examples in its OpenAPI file.
func TestPublicPayloads(t *testing.T) {
	e, _ := Endpoint(t, manual)
	for name, want := range map[string]string{
		"authorisation-true":         "123456789: attempt authorized, approval 10100 EUR, claim 8313842560770001",
		"offer-closed":               "8532565401975321: attempt failed 27211 EUR, claim 000000275",
		"capture-true":               "ORIGINAL_PSP: capture PSP_REFERENCE succeeded 23623 USD",
		"capture-false":              "refused_request",
		"capture-failed":             "9913140798220028: capture QFQTPCQ8HXSKGK82 failed 1000 EUR",
		"cancellation-true":          "8313547924770610: attempt cancelled",
		"cancel-or-refund":           "9913140798220028: attempt cancelled",
		"expire":                     "QFQTPCQ8HXSKGK82: attempt cancelled",
		"refund-true":                "ORIGINAL_PSP: refund PSP_REFERENCE succeeded 1500 EUR",
		"refund-false":               "refused_request",
		"refund-failed":              "9913140798220028: refund QFQTPCQ8HXSKGK82 failed 1000 EUR",
		"refunded-reversed":          "9913140798220028: refund QFQTPCQ8HXSKGK82 failed 1000 EUR",
		"notification-of-chargeback": "9913140798220028: dispute QFQTPCQ8HXSKGK82 open 1000 EUR, alias QFQTPCQ8HXSKGK82",
		"chargeback":                 "9913333333333333: dispute 9915555555555555 open 1000 EUR, alias 9915555555555555",
		"chargeback-reversed":        "QFQTPCQ8HXSKGK82: ruling QFQTPCQ8HXSKGK82 won 1000 EUR",
		"second-chargeback":          "QFQTPCQ8HXSKGK82: ruling QFQTPCQ8HXSKGK82 lost 1000 EUR",
		"report-available":           "unknown_type",
	} {
		var body bytes.Buffer
		Must(t, json.Compact(&body, PublicPayload(t, "adyen/"+name+".json")))
		live := bytes.Replace(body.Bytes(), []byte(`"live":"false"`), []byte(`"live":"true"`), 1)
		events, err := e.Read(provider.Message{Body: live, BasicAuthOK: true})
		Must(t, err)
		Equal(t, name, cmp.Or(string(events[0].Ignored), Summary(events[0].Report)), want)
	}
}
