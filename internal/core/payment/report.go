package payment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what an event may carry.
const (
	MaxIDBytes      = 255
	MaxOrderIDBytes = 200
	MaxAmount       = 1<<53 - 1 // the largest integer that every JSON reader holds exactly
)

// A Report is what one event says about one payment.
type Report struct {
	Payment string
	Facts   []Fact
}

// Key returns the key of the report's payment.
func (r Report) Key(source string) Key { return Key{source, r.Payment} }

// Aliases returns the other ids that the report gives its payment.
func (r Report) Aliases() []string { return idsOf(r.Facts, KindAlias) }

// Keys returns every payment that the report can change: its own, and those that it names as aliases.
func (r Report) Keys(source string) []Key {
	keys := []Key{r.Key(source)}
	for _, id := range r.Aliases() {
		keys = append(keys, Key{source, id})
	}
	return keys
}

// Orders returns the orders that the report names.
func (r Report) Orders() []string {
	return ordersIn(r.Facts)
}

// TellsOfMoney reports whether the report says that money was authorized, captured, refunded or disputed.
func (r Report) TellsOfMoney() bool {
	return slices.ContainsFunc(r.Facts, func(f Fact) bool {
		return f.Kind == KindAttempt && (f.Stage == StageAuthorized || f.Stage == StageSucceeded) ||
			f.Kind == KindCapture || f.Kind == KindRefund || f.Kind == KindDispute
	})
}

// Validate refuses a report that is past a limit. Its errors never quote the input.
func (r Report) Validate() error {
	if err := CheckID(r.Payment); err != nil {
		return fmt.Errorf("payment id %w", err)
	}
	for _, fact := range r.Facts {
		if err := fact.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (f Fact) validate() error {
	switch kinds[f.Kind].ID {
	case OrderID:
		if err := CheckOrderID(f.ID); err != nil {
			return fmt.Errorf("order id %w", err)
		}
	case OptionalOrderID:
		if err := CheckOrderID(f.ID); err != nil && f.ID != "" {
			return fmt.Errorf("order id %w", err)
		}
	case ProviderID:
		if err := CheckID(f.ID); err != nil {
			return fmt.Errorf("%s id %w", f.Kind, err)
		}
	}
	if !f.Kind.Has(f.Stage) {
		return fmt.Errorf("%s has no valid stage", f.Kind)
	}
	if min(f.Amount, f.Captured) < 0 || max(f.Amount, f.Captured) > MaxAmount {
		return fmt.Errorf("%s amount is outside 0 to 2^53-1", f.Kind)
	}
	if f.Currency == "" && max(f.Amount, f.Captured) > 0 {
		return fmt.Errorf("%s has an amount but no currency", f.Kind)
	}
	return nil
}

// CheckID checks a provider's id. The error completes a sentence that begins with the id's name.
func CheckID(id string) error { return checkText(id, MaxIDBytes) }

// CheckOrderID checks an order id. The error completes a sentence that begins with the id's name.
func CheckOrderID(id string) error {
	if id == "." || id == ".." || id == "/" {
		return errors.New(`is ".", ".." or "/", which no URL can carry`)
	}
	return checkText(id, MaxOrderIDBytes)
}

func checkText(text string, maxBytes int) error {
	switch {
	case text == "":
		return errors.New("is missing")
	case len(text) > maxBytes:
		return fmt.Errorf("is longer than %d bytes", maxBytes)
	case !utf8.ValidString(text):
		return errors.New("is not UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("holds a control character")
	}
	return nil
}
