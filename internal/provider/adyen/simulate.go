package adyen

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

type simulatedFields struct {
	Additional map[string]string `json:"additionalData"`
	Amount     struct {
		Currency string `json:"currency"`
		Value    int64  `json:"value"`
	} `json:"amount"`
	Code      string `json:"eventCode"`
	Date      string `json:"eventDate"`
	Account   string `json:"merchantAccountCode"`
	Order     string `json:"merchantReference"`
	Original  string `json:"originalReference"`
	Method    string `json:"paymentMethod"`
	Reference string `json:"pspReference"`
	Success   string `json:"success"`
}

func (a *adapter) Simulate(step provider.Step, secret string, _ time.Time) (provider.Message, error) {
	codes := simulations[step.Type].manual
	if a.settings.Capture == automatic {
		codes = simulations[step.Type].automatic
	}
	if len(codes) == 0 {
		return provider.Message{}, fmt.Errorf("%w: Adyen has no %s under %s capture", provider.ErrNoSuchStep, step.Type, a.settings.Capture)
	}
	adjustments, err := a.simulatedAdjustments(step, codes)
	if err != nil {
		return provider.Message{}, err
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
		fields := simulatedFields{
			Code: i.code, Date: step.At.Format(time.RFC3339), Account: i.account, Order: i.order,
			Original: i.original, Method: "visa", Reference: i.reference, Success: i.success,
		}
		fields.Additional = map[string]string{"hmacSignature": base64.StdEncoding.EncodeToString(i.mac(key))}
		if code == authorisation {
			maps.Copy(fields.Additional, adjustments)
		}
		fields.Amount.Currency, fields.Amount.Value = i.currency, value
		encoded, _ := json.Marshal(fields) // strings and numbers always encode
		items = append(items, encoded)
	}
	return provider.Message{Header: http.Header{}, Body: envelop(strconv.FormatBool(a.live), items...)}, nil
}

// simulatedAdjustments returns the fields of additionalData that state a step's adjustments.
func (a *adapter) simulatedAdjustments(step provider.Step, codes []string) (map[string]string, error) {
	fields := map[string]string{}
	for _, kind := range step.AdjustmentKinds() {
		switch {
		case adjustmentFields[kind] == nil || codes[0] != authorisation:
			return nil, fmt.Errorf("%w: Adyen states no %s on a %s", provider.ErrNoSuchStep, kind, step.Type)
		case a.settings.BasicAuth == nil:
			return nil, fmt.Errorf("%w: Adyen does not sign a %s, so it counts only with basic_auth", provider.ErrNoSuchStep, kind)
		}
		value, err := money.Rescale(step.Adjustments[kind], money.Exponent(step.Currency), exponent(step.Currency))
		if err != nil {
			return nil, fmt.Errorf("for Adyen, the %s %w", kind, err)
		}
		fields[adjustmentFields[kind][0]] = strconv.FormatInt(value, 10)
	}
	return fields, nil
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
