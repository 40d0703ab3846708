package format

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Fact is the JSON of a [payment.Fact].
type Fact struct {
	Kind     payment.Kind  `json:"kind"`
	ID       string        `json:"id,omitempty"`
	Stage    payment.Stage `json:"stage,omitempty"`
	Numbered bool          `json:"numbered,omitempty"`
	Version  int64         `json:"version,omitempty"`
	At       int64         `json:"at,omitempty"`
	Began    int64         `json:"began,omitempty"`
	Amount   int64         `json:"amount,omitempty"`
	Captured int64         `json:"captured,omitempty"`
	Currency string        `json:"currency,omitempty"`
}

// Facts returns the stored form of facts.
func Facts(facts []payment.Fact) []Fact {
	return convert(facts, func(f payment.Fact) Fact { return Fact(f) })
}

// EncodeFacts returns the value of payments.facts or events.facts.
func EncodeFacts(facts []payment.Fact) string {
	if facts == nil {
		return "[]"
	}
	encoded, _ := json.Marshal(Facts(facts)) // strings and integers always encode
	return string(encoded)
}

// DecodeFacts reads what [EncodeFacts] wrote.
func DecodeFacts(text string) ([]payment.Fact, error) {
	stored, err := decode[[]Fact](strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return knownFacts(stored)
}

func knownFacts(stored []Fact) ([]payment.Fact, error) {
	for _, fact := range stored {
		if !fact.Kind.Has(fact.Stage) {
			return nil, fmt.Errorf("%w: a fact of kind %q with stage %q", ErrUnreadable, fact.Kind, fact.Stage)
		}
	}
	return convert(stored, func(f Fact) payment.Fact { return payment.Fact(f) }), nil
}
