package payme

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
)

// endings holds the call that follows CreateTransaction in each step, and its reason to cancel.
var endings = map[string]struct {
	method string
	reason int64
}{
	provider.PaymentPending:   {"CheckTransaction", 0},
	provider.PaymentSucceeded: {"PerformTransaction", 0},
	provider.PaymentFailed:    {"CancelTransaction", 2},
	provider.PaymentCancelled: {"CancelTransaction", 3},
	provider.RefundSucceeded:  {"CancelTransaction", 5},
}

func (a *adapter) Simulate(step provider.Step, key string, call func(provider.Message) ([]byte, error)) ([]provider.Exchange, error) {
	ending, known := endings[step.Type]
	if !known {
		return nil, fmt.Errorf("%w: in Payme's protocol there is no %s", provider.ErrNoSuchStep, step.Type)
	}
	if kinds := step.AdjustmentKinds(); len(kinds) > 0 {
		return nil, fmt.Errorf("%w: Payme takes only an order's whole total, and states no %s", provider.ErrNoSuchStep, kinds[0])
	}
	hash := sha256.Sum256([]byte(step.Payment))
	params := provider.JSON{}.
		Text("id", hex.EncodeToString(hash[:12])).
		Number("time", step.At.UnixMilli()).
		Number("amount", step.Amount).
		Number("reason", ending.reason).
		Object("account", provider.JSON{}.Text(a.settings.OrderIDKey[0], step.Order))
	request := &http.Request{Header: http.Header{"Content-Type": {"text/json; charset=UTF-8"}}}
	request.SetBasicAuth(a.settings.Login, key)
	send := func(method string) (gjson.Result, error) {
		answer, err := call(provider.Message{Header: request.Header, Body: provider.JSON{}.Number("id", 1).Text("method", method).Object("params", params).Bytes()})
		return gjson.ParseBytes(answer), err
	}

	// Payme knows whether it has created the transaction. A simulator has to find out.
	methods := []string{ending.method}
	if answer, err := send("CheckTransaction"); err != nil {
		return nil, err
	} else if !answer.Get("result").Exists() && step.Type != provider.RefundSucceeded {
		methods = []string{"CheckPerformTransaction", "CreateTransaction", ending.method}
	}
	var exchanges []provider.Exchange
	for _, method := range methods {
		answer, err := send(method)
		if err != nil {
			return exchanges, err
		}
		exchange := provider.Exchange{Call: method, Answer: "allowed"}
		switch {
		case !answer.Get("result").Exists():
			exchange.Answer, exchange.Refused = answer.Get("error.code").Raw+" "+answer.Get("error.message.en").Str, true
			return append(exchanges, exchange), nil
		case answer.Get("result.state").Exists():
			exchange.Answer = "state " + answer.Get("result.state").Raw
		}
		exchanges = append(exchanges, exchange)
	}
	return exchanges, nil
}
