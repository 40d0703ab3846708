package adyen

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider"
)

// simulations holds the codes of each step's items. Only an AUTHORISATION names the order, so under manual
// capture a step that ends a hold brings it along.
var simulations = map[string]struct{ automatic, manual []string }{
	provider.PaymentAuthorized: {nil, []string{authorisation}},
	provider.PaymentSucceeded:  {[]string{authorisation}, []string{authorisation, capture}},
	provider.PaymentFailed:     {[]string{authorisation}, []string{authorisation}},
	provider.PaymentCancelled:  {nil, []string{authorisation, cancellation}},
	provider.RefundSucceeded:   {[]string{refund}, []string{refund}},
	provider.RefundFailed:      {[]string{refundFailed}, []string{refundFailed}},
	provider.DisputeOpened:     {[]string{"CHARGEBACK"}, []string{"CHARGEBACK"}},
	provider.DisputeWon:        {[]string{"CHARGEBACK_REVERSED"}, []string{"CHARGEBACK_REVERSED"}},
	provider.DisputeLost:       {[]string{"SECOND_CHARGEBACK"}, []string{"SECOND_CHARGEBACK"}},
}

func (a *adapter) Simulate(step provider.Step, secret string, _ time.Time) (provider.Message, error) {
	codes := simulations[step.Type].manual
	if a.settings.Capture == automatic {
		codes = simulations[step.Type].automatic
	}
	if len(codes) == 0 {
		return provider.Message{}, fmt.Errorf("%w: Adyen has no %s under %s capture", provider.ErrNoSuchStep, step.Type, a.settings.Capture)
	}
	key, err := decodeKey(secret)
	if err != nil {
		return provider.Message{}, err
	}
	value, err := money.Rescale(step.Amount, money.Exponent(step.Currency), exponent(step.Currency))
	if err != nil {
		return provider.Message{}, fmt.Errorf("for Adyen, the amount %w", err)
	}

	var items []json.RawMessage
	for _, code := range codes {
		i := a.simulatedItem(step, code, value)
		if i.ambiguous() {
			return provider.Message{}, errors.New("for Adyen, the id of a payment, refund or dispute may not hold a colon")
		}
		items = append(items, provider.JSON{}.
			Text("pspReference", i.reference).
			Text("originalReference", i.original).
			Text("merchantAccountCode", i.account).
			Text("merchantReference", i.order).
			Object("amount", provider.JSON{}.Number("value", value).Text("currency", i.currency)).
			Text("eventCode", i.code).
			Text("success", i.success).
			Text("eventDate", step.At.Format(time.RFC3339)).
			Text("paymentMethod", "visa").
			Object("additionalData", provider.JSON{}.Text("hmacSignature", base64.StdEncoding.EncodeToString(i.mac(key)))).
			Bytes())
	}
	return provider.Message{Header: http.Header{}, Body: envelop(strconv.FormatBool(a.live), items...)}, nil
}

func (a *adapter) simulatedItem(step provider.Step, code string, value int64) item {
	i := item{
		reference: step.Item, original: step.Payment, account: "TestMerchant", order: step.Order, code: code,
		value: strconv.FormatInt(value, 10), currency: step.Currency, success: strconv.FormatBool(step.Type != provider.PaymentFailed),
	}
	if len(a.settings.Accounts) > 0 {
		i.account = a.settings.Accounts[0]
	}
	switch code {
	case authorisation:
		i.reference, i.original = step.Payment, ""
	case capture, cancellation:
		i.reference = step.Payment + "_" + code
	}
	return i
}
