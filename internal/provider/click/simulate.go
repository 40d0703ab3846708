package click

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
)

// outcomes holds the error field of each step's Complete, or nothing where the step has none.
var outcomes = map[string]string{
	provider.PaymentPending:   "",
	provider.PaymentSucceeded: "0",
	provider.PaymentFailed:    "-5017",
	provider.PaymentCancelled: "-9",
}

func (a *adapter) Simulate(step provider.Step, secret string, call func(provider.Message) ([]byte, error)) (exchanges []provider.Exchange, err error) {
	outcome, known := outcomes[step.Type]
	if !known {
		return nil, fmt.Errorf("%w: in Click's protocol there is no %s", provider.ErrNoSuchStep, step.Type)
	}
	if kinds := step.AdjustmentKinds(); len(kinds) > 0 {
		return nil, fmt.Errorf("%w: Click takes only an order's whole total, and states no %s", provider.ErrNoSuchStep, kinds[0])
	}
	hash := sha256.Sum256([]byte(step.Payment))
	id := strconv.FormatUint(binary.BigEndian.Uint64(hash[:])>>16, 10)
	form := url.Values{
		"click_trans_id": {id}, "click_paydoc_id": {id}, "service_id": {strconv.FormatInt(a.settings.ServiceID, 10)},
		"merchant_trans_id": {step.Order}, "amount": {fmt.Sprintf("%d.%02d", step.Amount/100, step.Amount%100)},
		"action": {actionPrepare}, "error": {"0"}, "error_note": {"Success"},
		"sign_time": {time.Now().In(tashkent).Format(time.DateTime)},
	}
	send := func(name string) (gjson.Result, error) {
		form.Set("sign_string", sign(form, secret))
		body, err := call(provider.Message{Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: []byte(form.Encode())})
		answer := gjson.ParseBytes(body)
		// An answer that names the attempt is the one that was due, also where a repeat or a decline makes it negative.
		named := answer.Get("merchant_prepare_id").Exists() || answer.Get("merchant_confirm_id").Exists()
		code := int(answer.Get("error").Int())
		exchanges = append(exchanges, provider.Exchange{
			Call: name, Answer: answer.Get("error").Raw + " " + answer.Get("error_note").Str,
			Refused: !named || code == codeWrongAmount || code == codeCancelled && outcome == "0",
		})
		return answer, err
	}

	answer, err := send("Prepare")
	if err != nil || outcome == "" || exchanges[0].Refused || answer.Get("error").Int() != codeSuccess {
		return exchanges, err
	}
	form.Set("action", actionComplete)
	form.Set("merchant_prepare_id", answer.Get("merchant_prepare_id").Raw)
	form.Set("error", outcome)
	_, err = send("Complete")
	return exchanges, err
}
