package payme

import (
	"context"
	"errors"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// A oneOrderStore knows the order "A", of 5000 tiyin.
type oneOrderStore struct{ provider.TxnStore }

func (oneOrderStore) CheckOrder(_ context.Context, orderID string) (provider.Order, error) {
	return provider.Order{Registered: orderID == "A", Total: uzs(5000)}, nil
}

func TestTheFirstFilledFieldNamesTheOrder(t *testing.T) {
	a := &adapter{settings: settings{OrderIDKey: []string{"cart", "order_id"}}}
	for account, want := range map[string]string{
		`{"cart":"A","order_id":"B"}`:  "true",
		`{"order_id":"A"}`:             "true",
		`{"cart":"","order_id":"A"}`:   "true",
		`{"cart":null,"order_id":"A"}`: "true",
		`{"cart":"B","order_id":"A"}`:  "-31050 cart",
		`{"cart":[],"order_id":"A"}`:   "-31050 cart",
		`{"order_id":"B"}`:             "-31050 order_id",
		`{"phone":"A"}`:                "-31050 cart",
	} {
		reply, err := a.Handle(t.Context(), oneOrderStore{}, []byte(`{"id":1,"method":"CheckPerformTransaction","params":{"amount":5000,"account":`+account+`}}`))
		must(t, err)
		answer := gjson.ParseBytes(reply.Body)
		got := answer.Get("result.allow").Raw
		if got == "" {
			got = answer.Get("error.code").Raw + " " + answer.Get("error.data").Str
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", account, got, want)
		}
	}
}

func TestAnAdjustmentCannotBeSimulated(t *testing.T) {
	step := provider.Step{Type: provider.PaymentSucceeded, Adjustments: map[payment.AdjustmentKind]int64{payment.Tip: 1}}
	if _, err := new(adapter).Simulate(step, "key", nil); !errors.Is(err, provider.ErrNoSuchStep) {
		t.Errorf("got %v", err)
	}
}
