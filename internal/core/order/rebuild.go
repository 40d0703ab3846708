package order

import "slices"

// A Testimony is what one stored event said about a payment.
type Testimony struct {
	Source    string
	Report    Report
	Withdrawn bool // it was misread
}

// WithAliases returns every key by which the payments that some keys name are known, sorted.
func (b *Book) WithAliases(keys []PaymentKey) []PaymentKey {
	var all []PaymentKey
	for _, key := range keys {
		payment := b.Payment(key)
		all = append(all, key, payment.Key)
		for _, alias := range payment.Aliases() {
			all = append(all, PaymentKey{key.Source, alias})
		}
	}
	slices.SortFunc(all, PaymentKey.Compare)
	return slices.Compact(all)
}

// Rebuild makes payments again without the testimony that is withdrawn, since a merge cannot be undone.
// The keys come from [Book.WithAliases], and the testimony is all that is stored under them, oldest first.
// A word that none of it accounts for is from an event that was pruned, and stays.
func (b *Book) Rebuild(keys []PaymentKey, testimony []Testimony) {
	type word struct {
		payment PaymentKey
		Fact
	}
	stands := map[word]bool{} // false if only withdrawn testimony has it
	for _, t := range testimony {
		payment := b.Payment(PaymentKey{t.Source, t.Report.Payment}).Key
		for _, fact := range t.Report.Facts {
			stands[word{payment, fact}] = stands[word{payment, fact}] || !t.Withdrawn
		}
	}

	var kept []Testimony
	for _, key := range keys {
		payment := b.row(key)
		var owner, pruned []Fact
		for _, fact := range payment.Facts {
			switch standing, told := stands[word{key, fact}]; {
			case fact.Kind == Claim && fact.ID == payment.Owner && (standing || !told):
				owner = append(owner, fact) // first, so that a contested payment stays where it is
			case !told:
				pruned = append(pruned, fact)
			}
		}
		kept = append(kept, Testimony{Source: key.Source, Report: Report{key.ID, owner}}, Testimony{Source: key.Source, Report: Report{key.ID, pruned}})
		b.Forget(key)
	}
	for _, t := range append(kept, testimony...) {
		if !t.Withdrawn {
			b.Report(t.Source, t.Report)
		}
	}
}
