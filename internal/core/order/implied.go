package order

import "slices"

// captures adds up what was captured by other words than the attempt's.
func (s *Standing) captures(facts Facts) int64 {
	var singles, presumed int64
	if s.Stage == StageAuthorized {
		presumed = s.count(facts.standing(Presumption, ""))
	}
	for _, capture := range facts.subjects(Capture) {
		switch capture.Stage {
		case StageSucceeded:
			singles = add(singles, s.count(capture))
		case StageFailed:
			presumed = max(presumed-capture.Amount, 0)
		}
	}
	return max(singles, presumed)
}

// reversed reports whether all that was captured went back.
func (p *Payment) reversed() bool {
	return slices.ContainsFunc(p.Facts.subjects(Reversal), func(reversal Fact) bool {
		return p.Facts.standing(Refund, reversal.ID).Stage != StageFailed
	})
}

// takeRulings lets each ruling speak on its dispute. One that names the payment is on the only dispute that
// is more than an inquiry. Among several it cannot be placed, and counts as one more.
func (s *Standing) takeRulings(rulings []Fact) {
	var unplaced Fact
	for _, ruling := range rulings {
		ruling.Kind = Dispute
		if ruling.ID == s.Key.ID {
			unplaced = ruling
		} else {
			s.takeRuling(ruling)
		}
	}
	if unplaced.Kind == "" {
		return
	}
	candidates := slices.DeleteFunc(slices.Clone(s.Disputes), func(dispute Fact) bool { return dispute.Stage == StageInquiry })
	if s.strayRuling = len(candidates) > 1; len(candidates) == 1 {
		unplaced.ID = candidates[0].ID
	}
	s.takeRuling(unplaced)
}

func (s *Standing) takeRuling(word Fact) {
	switch at := slices.IndexFunc(s.Disputes, func(dispute Fact) bool { return dispute.ID == word.ID }); {
	case at < 0:
		s.Disputes = append(s.Disputes, word)
	case compareWords(word, s.Disputes[at]) > 0:
		s.Disputes[at] = word
	}
}
