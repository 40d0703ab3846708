package order

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

// Standing is what a payment's facts add up to, in one currency.
type Standing struct {
	Key      PaymentKey
	Stage    Stage  // of the attempt; pending while nothing is known of it
	Currency string // empty while no fact has named one
	Approved int64
	Captured int64
	Refunded int64
	Lost     int64 // to disputes
	Refunds  []Fact
	Disputes []Fact

	attempt       Fact
	mixedCurrency bool // some refund, capture or dispute is in another currency, and was not counted
	strayRuling   bool // a ruling may be on any of several disputes
}

// Standing adds the payment up. If the payment was converted from the given currency, its amounts are
// converted back; otherwise they stay in the payment's own.
func (p *Payment) Standing(currency string) Standing {
	attempt, _ := p.attempt()
	s := Standing{
		Key:      p.Key,
		Stage:    cmp.Or(attempt.Stage, StagePending),
		Currency: p.currency(attempt),
		Refunds:  p.Facts.subjects(Refund),
		Disputes: p.Facts.subjects(Dispute),
		attempt:  attempt,
	}

	singleCaptures := s.captures(p.Facts)
	approval, conversion := p.Facts.standing(Approval, ""), p.Facts.standing(Conversion, "")
	if p.mustBeConfirmed() { // no confirmation bears these out, and each, if forged, could make a cent cover any total
		singleCaptures, approval, conversion = 0, Fact{}, Fact{}
	}
	if singleCaptures > 0 {
		s.Stage = StageSucceeded
	}
	s.Captured = max(attempt.Captured, singleCaptures)
	s.Approved = max(attempt.Amount, s.count(approval), s.Captured)
	s.Refunded = s.refunded(p.Facts.standing(RefundTotal, ""), p.Facts.standing(Release, ""))
	if p.reversed() {
		s.Refunded = max(s.Refunded, s.Captured)
	}
	s.takeRulings(p.Facts.subjects(Ruling))
	for _, dispute := range s.Disputes {
		if dispute.Stage == StageLost {
			s.Lost = add(s.Lost, s.count(dispute))
		}
	}

	if conversion.Currency == currency && s.Currency != currency && s.Approved > 0 && conversion.Amount > 0 {
		s.convert(conversion)
	}
	return s
}

func (p *Payment) currency(attempt Fact) string {
	if attempt.Currency != "" {
		return attempt.Currency
	}
	for _, fact := range p.Facts {
		if fact.Currency != "" && fact.Kind != Conversion {
			return fact.Currency
		}
	}
	return ""
}

// count returns a word's amount if it is in the payment's currency.
func (s *Standing) count(word Fact) int64 {
	if word.Amount > 0 && word.Currency != s.Currency {
		s.mixedCurrency = true
		return 0
	}
	return word.Amount
}

// refunded counts each refund once, whether it was told singly, in a running total, or both.
func (s *Standing) refunded(total, release Fact) int64 {
	released := s.count(release)
	if released > s.Approved-s.Captured {
		released = 0 // a later word shows that this money was captured after all
	}

	running := s.count(total)
	if running >= released { // a smaller total cannot hold the release
		running -= released
	}
	var singles int64
	for _, refund := range s.Refunds {
		amount := s.count(refund)
		switch {
		case refund.Stage == StageFailed:
			if refund.Began <= total.At && total.At <= refund.At {
				running = max(running-amount, 0)
			}
		case amount == released:
			released = 0 // this one is the release; a second of the same amount is real
		default:
			singles = add(singles, amount)
		}
	}
	return max(singles, running)
}

// convert restates the amounts at the rate of the whole payment, so a full refund stays a full refund.
func (s *Standing) convert(to Fact) {
	whole, worth := big.NewInt(s.Approved), big.NewInt(to.Amount)
	for _, amount := range []*int64{&s.Approved, &s.Captured, &s.Refunded, &s.Lost} {
		scaled := new(big.Int).Mul(big.NewInt(*amount), worth)
		*amount = math.MaxInt64
		if scaled.Quo(scaled, whole).IsInt64() {
			*amount = scaled.Int64()
		}
	}
	s.Currency = to.Currency
}

// Kept is the money that stays with the shop. It is negative when more went back than came in.
func (s *Standing) Kept() int64 { return s.Captured - add(s.Refunded, s.Lost) }

// settled reports whether the payment's approval counts towards covering its order.
func (s *Standing) settled() bool { return s.Stage == StageSucceeded || s.Captured > 0 }

// holding reports whether the payment is a live authorization with nothing captured yet.
func (s *Standing) holding() bool { return s.Stage == StageAuthorized && !s.settled() }

func (s *Standing) movedMoney() bool {
	return s.settled() || s.holding() || s.Refunded > 0 || len(s.Disputes) > 0
}

func (s *Standing) hasDispute(stage Stage) bool {
	return slices.ContainsFunc(s.Disputes, func(dispute Fact) bool { return dispute.Stage == stage })
}

// add sums amounts, and sticks at the largest int64 where plain addition would turn negative.
func add(a, b int64) int64 {
	if a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
