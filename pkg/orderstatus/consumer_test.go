package orderstatus_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

func event(id string, sequence int64) orderstatus.Event {
	return orderstatus.Event{ID: id, Data: orderstatus.Data{OrderID: "A-1", Sequence: sequence}}
}

func TestTheTwoRulesAreIndependent(t *testing.T) {
	var states []int64
	var effects []string
	consumer := orderstatus.Consumer{
		Memory: &orderstatus.InMemory{},
		OnState: func(_ context.Context, e orderstatus.Event) error {
			states = append(states, e.Data.Sequence)
			return nil
		},
		OnEffect: func(_ context.Context, e orderstatus.Event) error {
			effects = append(effects, e.ID)
			return nil
		},
	}
	// An older event comes late; then a restored database issues a known id under a new sequence.
	for _, e := range []orderstatus.Event{event("b", 20), event("a", 10), event("a", 30), event("a", 30)} {
		if err := consumer.Handle(t.Context(), e); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(states, []int64{20, 30}) || !slices.Equal(effects, []string{"b", "a"}) {
		t.Errorf("states %v, effects %v", states, effects)
	}
}

func TestAFailedEffectIsTriedAgain(t *testing.T) {
	failure := errors.New("the warehouse is closed")
	consumer := orderstatus.Consumer{
		Memory:   &orderstatus.InMemory{},
		OnEffect: func(context.Context, orderstatus.Event) error { return failure },
	}
	for range 2 {
		if err := consumer.Handle(t.Context(), event("a", 1)); !errors.Is(err, failure) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAnOrderThatWasAlreadyRefundedIsNotShippable(t *testing.T) {
	e := orderstatus.Event{Type: orderstatus.TypePaid, Data: orderstatus.Data{Status: orderstatus.Paid, FinalStatus: orderstatus.Refunded}}
	if e.Shippable() {
		t.Error("shippable")
	}
}

func TestParseRefusesOtherJSON(t *testing.T) {
	for _, value := range []string{"", "{}", `{"id":"a","type":"order.paid","data":{"order_id":"A-1"}}`} {
		if _, err := orderstatus.Parse([]byte(value)); err == nil {
			t.Errorf("%q was read", value)
		}
	}
}
