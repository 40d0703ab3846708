package order

import (
	"slices"
	"time"
)

// tellsOfMoney reports whether a fact is an attempt that took or holds money.
func (f Fact) tellsOfMoney() bool {
	return f.Kind == Attempt && (f.Stage == StageAuthorized || f.Stage == StageSucceeded || f.Captured > 0)
}

// Unconfirmed returns the report such that its payment's money counts only once the provider's API agrees.
// That goes for a report without money too, which could still claim real money for the wrong order.
func (r Report) Unconfirmed() Report {
	r.Facts = append(slices.Clip(r.Facts), Fact{Kind: Unconfirmed})
	return r
}

// RaisesQuestion reports whether the report says something that only the provider's API can settle.
func (r Report) RaisesQuestion() bool {
	return slices.ContainsFunc(r.Facts, func(f Fact) bool { return f.Kind == Unconfirmed || f.Kind == Doubt && f.Stage == StageOpen })
}

// InQuestion reports whether the payment waits for a word from its provider's API.
func (p *Payment) InQuestion() bool { return p.AwaitsConfirmation() || p.Doubted() }

// Doubted reports whether an unsigned word contradicts the payment's success.
func (p *Payment) Doubted() bool { return p.Facts.standing(Doubt, "").Stage == StageOpen }

// ReservedUntil returns when the payment's reservation ends or ended, or the zero time if it made none.
func (p *Payment) ReservedUntil() time.Time {
	if word := p.Facts.standing(Reservation, ""); word.Kind != "" {
		return time.UnixMicro(word.At)
	}
	return time.Time{}
}

// ToldAttempt returns the standing word on the attempt, confirmed or not, or the zero Fact.
func (p *Payment) ToldAttempt() Fact { return p.Facts.standing(Attempt, "") }

func (p *Payment) mustBeConfirmed() bool { return p.Facts.standing(Unconfirmed, "").Kind != "" }

// With returns a copy of the payment that has heard some more words.
func (p *Payment) With(words []Fact) *Payment {
	after := &Payment{Key: p.Key, Owner: p.Owner, Facts: slices.Clone(p.Facts)}
	after.Facts.Merge(words)
	if named := after.Orders(); after.Owner == "" && len(named) > 0 {
		after.Owner = named[0]
	}
	return after
}

// MarkUnsettled returns the word that marks the payment as unsettled where it stands, or takes the mark back.
func (p *Payment) MarkUnsettled(unsettled bool, now time.Time) Fact {
	word := Fact{Kind: Unsettled, At: Next(p.Facts.standing(Unsettled, "").At, now)}
	if unsettled {
		word.Stage = p.Told()
	}
	return word
}

// News returns the words to record of what a provider's API says about a payment, or none if the book knows
// it all. An API repeats itself with a later time whenever it is asked, so a later time alone is no news.
// With confirm, money is confirmed even before a webhook tells of it.
func (b *Book) News(source string, found Report, confirm bool) []Fact {
	payment := b.Payment(PaymentKey{source, found.Payment})
	told, held := payment.ToldAttempt(), payment.mustBeConfirmed()
	var news, aliases []Fact
	matters := false
	for _, word := range found.Facts {
		if word.Kind == Alias {
			if alias := b.row(PaymentKey{source, word.ID}); alias != payment && alias.JoinedTo == "" {
				aliases, matters = append(aliases, word), matters || len(alias.Facts) > 0
			}
			continue
		}
		if word.Kind == Attempt && (confirm || held) && (word.tellsOfMoney() || told.tellsOfMoney()) {
			news = append(news, found.confirmations(word)...)
			// Putting the API's word in place of a greater claim would hide that the two disagree.
			if held && told.Stage == word.Stage && (told.Captured > word.Captured || told.Currency != word.Currency) {
				continue
			}
		}
		news = append(news, word)
	}
	news = slices.DeleteFunc(news, func(word Fact) bool {
		before := payment.Facts.standing(word.Kind, word.ID)
		after := payment.With([]Fact{word}).Facts.standing(word.Kind, word.ID)
		after.At = before.At
		return after == before
	})
	if len(news) == 0 && !matters {
		return nil
	}
	return append(news, aliases...)
}

// confirmations returns the API's word on an attempt as a confirmation, for each order that it names.
func (r Report) confirmations(attempt Fact) (words []Fact) {
	for _, fact := range r.Facts {
		if fact.Kind == Approval {
			attempt.Amount = max(attempt.Amount, fact.Amount)
		}
	}
	orders := r.Orders()
	if len(orders) == 0 {
		orders = []string{""}
	}
	for _, order := range orders {
		attempt.Kind, attempt.ID = Confirmation, order
		words = append(words, attempt)
	}
	return words
}
