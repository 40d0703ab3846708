package payment

import (
	"cmp"
	"slices"
	"sort"
)

// Facts is all that is known of a payment: the newest fact in each slot, sorted by slot.
// Merging is commutative, associative and idempotent, which is why arrival order does not matter.
type Facts []Fact

// Merge adds facts. It reports whether any was kept, and whether any changed something that matters.
// An event that brings no such news is stale.
func (f *Facts) Merge(facts []Fact) (kept, news bool) {
	for _, fact := range facts {
		before := f.current(fact.Kind, fact.ID)
		at, found := slices.BinarySearchFunc(*f, fact, compareSlots)
		switch {
		case !found:
			*f = slices.Insert(*f, at, fact)
		case compareFacts(fact, (*f)[at]) > 0:
			(*f)[at] = fact
		default:
			continue
		}
		kept = true
		news = news || f.isNews(before, f.current(fact.Kind, fact.ID))
	}
	return kept, news
}

// Displaced returns the facts that merging some others would overwrite. It leaves out an attempt that is only pending.
func (f *Facts) Displaced(facts []Fact) (displaced []Fact) {
	for _, fact := range facts {
		at, found := slices.BinarySearchFunc(*f, fact, compareSlots)
		if found && compareFacts(fact, (*f)[at]) > 0 && (fact.Kind != KindAttempt || (*f)[at].Stage != StagePending) {
			displaced = append(displaced, (*f)[at])
		}
	}
	return displaced
}

func (f *Facts) isNews(before, after Fact) bool {
	switch kinds[after.Kind].news {
	case never:
		return false
	case ifAmountChanges:
		return after.Amount != before.Amount
	case ifAboveAttempt:
		return after.Amount != before.Amount && after.Amount > f.current(KindAttempt, "").Amount
	default:
		return after != before
	}
}

// compareFacts orders two facts on one subject, the newer last. Every field takes part, so two different
// facts never tie and the result cannot depend on which came first.
func compareFacts(a, b Fact) int {
	if a.Numbered && b.Numbered && a.Version != b.Version {
		return cmp.Compare(a.Version, b.Version)
	}
	spec := kinds[a.Kind]
	byTime := cmp.Compare(a.At, b.At)
	if a.Kind == KindSuccessTime {
		byTime = compareSuccessTimes(a, b)
	}
	if spec.earliestFailureWins && a.Stage == StageFailed && a.At != 0 && b.At != 0 {
		byTime = -byTime
	}
	return cmp.Or(
		cmp.Compare(spec.rank(a.Stage), spec.rank(b.Stage)),
		byTime,
		compareBools(a.Stage == StageLost, b.Stage == StageLost),
		cmp.Compare(a.Captured, b.Captured),
		cmp.Compare(a.Amount, b.Amount),
		cmp.Compare(a.Began, b.Began),
		cmp.Compare(a.Currency, b.Currency),
		cmp.Compare(a.Stage, b.Stage),
	)
}

// compareSlots orders facts by subject. A subject has two slots: one for its newest numbered fact and one for
// its newest unnumbered fact. With a single slot, compareFacts would not be transitive.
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

// seek returns where a subject's slots begin, or would. It goes by index, since a Fact is large to copy and
// adding up one payment takes a dozen searches.
func (f *Facts) seek(kind Kind, id string) int {
	all := *f
	return sort.Search(len(all), func(at int) bool { return all[at].Kind > kind || all[at].Kind == kind && all[at].ID >= id })
}

// current returns the newest fact on a subject, or the zero Fact.
func (f *Facts) current(kind Kind, id string) Fact {
	all := *f
	var newest Fact
	for at := f.seek(kind, id); at < len(all) && all[at].Kind == kind && all[at].ID == id; at++ {
		if newest.Kind == "" || compareFacts(all[at], newest) >= 0 {
			newest = all[at]
		}
	}
	return newest
}

// currentOfKind returns the newest fact on each subject of a kind.
func (f *Facts) currentOfKind(kind Kind) []Fact {
	all := *f
	var newest []Fact
	for at := f.seek(kind, ""); at < len(all) && all[at].Kind == kind; at++ {
		last := len(newest) - 1
		switch {
		case last < 0 || newest[last].ID != all[at].ID:
			newest = append(newest, all[at])
		case compareFacts(all[at], newest[last]) >= 0:
			newest[last] = all[at]
		}
	}
	return newest
}
