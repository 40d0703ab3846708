package order

import (
	"cmp"
	"slices"
	"sort"
)

// compareWords is the ordering guard: it orders two words on one subject, the newer last. Every field takes
// part, so two different words never tie and the result cannot depend on which came first.
func compareWords(a, b Fact) int {
	if a.Numbered && b.Numbered && a.Version != b.Version {
		return cmp.Compare(a.Version, b.Version)
	}
	byTime := cmp.Compare(a.At, b.At)
	if a.Kind == Refund && a.Stage == StageFailed && a.At != 0 && b.At != 0 {
		byTime = -byTime // the first report of a failure dates it, and running totals are judged by that date
	}
	life := lives[a.Kind]
	return cmp.Or(
		cmp.Compare(life[a.Stage], life[b.Stage]),
		byTime,
		compareBools(a.Stage == StageLost, b.Stage == StageLost),
		cmp.Compare(a.Captured, b.Captured),
		cmp.Compare(a.Amount, b.Amount),
		cmp.Compare(a.Began, b.Began),
		cmp.Compare(a.Currency, b.Currency),
		cmp.Compare(a.Stage, b.Stage),
	)
}

// compareSlots orders facts by subject. A subject has two slots: one for its best numbered word and one for
// its best unnumbered word. With a single slot the guard would not be transitive.
func compareSlots(a, b Fact) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID), compareBools(a.Numbered, b.Numbered))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// Facts is all that is known of a payment: the newest word in each slot, sorted by slot.
// Merging is commutative, associative and idempotent, which is why arrival order does not matter.
type Facts []Fact

// Merge adds words. It reports whether any was kept, and whether any changed what the payment stands at;
// an event that brings no such news is stale.
func (f *Facts) Merge(words []Fact) (kept, news bool) {
	for _, word := range words {
		before := f.standing(word.Kind, word.ID)
		at, found := slices.BinarySearchFunc(*f, word, compareSlots)
		switch {
		case !found:
			*f = slices.Insert(*f, at, word)
		case compareWords(word, (*f)[at]) > 0:
			(*f)[at] = word
		default:
			continue
		}
		kept = true
		news = news || f.isNews(before, f.standing(word.Kind, word.ID))
	}
	return kept, news
}

func (f *Facts) isNews(before, after Fact) bool {
	switch after.Kind {
	case Alias, Unconfirmed:
		return false
	case RefundTotal:
		return after.Amount != before.Amount
	case Approval:
		return after.Amount != before.Amount && after.Amount > f.standing(Attempt, "").Amount
	default:
		return after != before
	}
}

// seek returns where a subject's slots begin, or would. It goes by index, since a Fact is large to copy and
// adding up one payment takes a dozen searches.
func (f *Facts) seek(kind Kind, id string) int {
	all := *f
	return sort.Search(len(all), func(at int) bool { return all[at].Kind > kind || all[at].Kind == kind && all[at].ID >= id })
}

// standing returns the word that stands on a subject, or the zero Fact.
func (f *Facts) standing(kind Kind, id string) Fact {
	all := *f
	var best Fact
	for at := f.seek(kind, id); at < len(all) && all[at].Kind == kind && all[at].ID == id; at++ {
		if best.Kind == "" || compareWords(all[at], best) >= 0 {
			best = all[at]
		}
	}
	return best
}

// subjects returns the standing word on each subject of a kind.
func (f *Facts) subjects(kind Kind) []Fact {
	all := *f
	var words []Fact
	for at := f.seek(kind, ""); at < len(all) && all[at].Kind == kind; at++ {
		last := len(words) - 1
		switch {
		case last < 0 || words[last].ID != all[at].ID:
			words = append(words, all[at])
		case compareWords(all[at], words[last]) >= 0:
			words[last] = all[at]
		}
	}
	return words
}
