package order

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// A StoredReport is what one stored event said about a payment.
type StoredReport struct {
	Source    string
	Report    payment.Report
	Displaced []payment.Fact // what it overwrote
	Withdrawn bool           // it was misread
}

// WithAliases returns every key of the payments that some keys name, and of those that share an alias with them, sorted.
func (v *View) WithAliases(keys []payment.Key) []payment.Key {
	var all []payment.Key
	for _, key := range keys {
		p := v.Payment(key)
		all = append(append(all, key), p.Keys()...)
		for _, other := range p.SharesAliasWith() {
			all = append(all, v.Payment(key.WithID(other)).Keys()...)
		}
	}
	slices.SortFunc(all, payment.Key.Compare)
	return slices.Compact(all)
}

// Rebuild merges payments again without the withdrawn reports, since a merge cannot be undone. The keys come
// from [View.WithAliases], and the reports are all that are stored under them, oldest first.
// It keeps the facts that no stored report explains: retention has deleted their events.
func (w *WorkingSet) Rebuild(keys []payment.Key, reports []StoredReport) {
	type paymentFact struct {
		key  payment.Key
		fact payment.Fact
	}
	valid := map[paymentFact]bool{} // false if only withdrawn reports have it
	displaced := map[payment.Key][]payment.Fact{}
	for _, r := range reports {
		key := w.Payment(r.Report.Key(r.Source)).Key
		if r.Withdrawn {
			displaced[key] = append(displaced[key], r.Displaced...)
		}
		for _, fact := range r.Report.Facts {
			valid[paymentFact{key, fact}] = valid[paymentFact{key, fact}] || !r.Withdrawn
		}
	}

	var kept []StoredReport
	for _, key := range keys {
		p := w.row(key)
		// If events were pruned, a withdrawn report may have overwritten their facts, or linked the payment just as they
		// did. Those are kept only for an order that was paid, where a wrong guess cannot make anything ship.
		facts, wasPaid := slices.Clone(p.Facts), w.Order(p.OrderID).WasPaid
		if wasPaid {
			facts = append(facts, displaced[key]...)
		}
		wasPruned := slices.ContainsFunc(facts, func(fact payment.Fact) bool {
			_, explained := valid[paymentFact{key, fact}]
			return !explained && !addedByMerge(fact)
		})
		if !wasPruned { // merging the reports again adds them again, if their cause remains
			facts = slices.DeleteFunc(facts, addedByMerge)
		}
		keepLinks := wasPaid && wasPruned
		orderRef, pruned := payment.Report{Payment: key.ID}, payment.Report{Payment: key.ID}
		for _, fact := range facts {
			switch isValid, explained := valid[paymentFact{key, fact}]; {
			case fact.Kind == payment.KindOrderRef && fact.ID == p.OrderID && (isValid || !explained || keepLinks):
				orderRef.Facts = append(orderRef.Facts, fact)
			case !explained, fact.Kind == payment.KindAlias && keepLinks:
				pruned.Facts = append(pruned.Facts, fact)
			}
		}
		// The order reference goes first, so that a payment which names several orders stays where it is.
		kept = append(kept, StoredReport{Source: key.Source, Report: orderRef}, StoredReport{Source: key.Source, Report: pruned})
		w.reset(key)
	}
	for _, r := range append(kept, reports...) {
		if !r.Withdrawn {
			w.Merge(r.Source, r.Report)
		}
	}
}

// Redisplace returns new displaced facts for the reports, by index, that had displaced a withdrawn report's. They take
// over what that one had displaced, so that a later reprocess brings back no misread fact.
func Redisplace(reports []StoredReport) map[int][]payment.Fact {
	changed := map[int][]payment.Fact{}
	for _, withdrawn := range slices.Backward(reports) {
		if !withdrawn.Withdrawn {
			continue
		}
		misread := func(fact payment.Fact) bool { return slices.Contains(withdrawn.Report.Facts, fact) }
		for i := range reports {
			if r := &reports[i]; !r.Withdrawn && slices.ContainsFunc(r.Displaced, misread) {
				r.Displaced = append(slices.DeleteFunc(slices.Clone(r.Displaced), misread), withdrawn.Displaced...)
				changed[i] = r.Displaced
			}
		}
	}
	return changed
}

func addedByMerge(fact payment.Fact) bool {
	return fact.Kind == payment.KindSharedAlias || fact.Kind == payment.KindJoinedPayment
}
