package generic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
)

// check refuses a mapping under which well-formed events would be quarantined or, worse, misread. It stops at
// the first type with a mistake, since the others mostly share it.
func (m *mapping) check(endpoint config.Endpoint, headerID bool) error {
	if err := m.checkType(endpoint); err != nil {
		return err
	}
	for _, ours := range slices.Sorted(maps.Keys(m.layouts)) {
		l := m.layouts[ours]
		if err := cmp.Or(m.checkComplete(endpoint, ours, headerID), l.checkApart(endpoint), m.checkID(endpoint, l)); err != nil {
			return err
		}
	}
	return nil
}

func (m *mapping) checkType(endpoint config.Endpoint) error {
	typePaths := m.common[fieldType].source
	if len(typePaths) == 0 {
		return endpoint.Require("mapping.paths", false, "has no path for type")
	}
	whole := slices.ContainsFunc(m.theirTypes(), func(theirs string) bool { return strings.Count(theirs, joiner) >= len(typePaths)-1 })
	return endpoint.Require("mapping.types", whole, fmt.Sprintf("must name the values of %s, joined in the same way", typePaths))
}

func (m *mapping) checkComplete(endpoint config.Endpoint, ours string, headerID bool) error {
	l, meaning := m.layouts[ours], meanings[ours]
	need := func(what string, has bool) error {
		return endpoint.Require("mapping.paths", has, fmt.Sprintf("has no path for %s, which %s needs", what, ours))
	}
	// A payment without an id goes by its order's, and so would be another than the one that other events name.
	paymentsHaveIDs := slices.ContainsFunc(slices.Collect(maps.Values(m.layouts)), func(l layout) bool { return l.has(fieldPayment) })
	priced := meaning.item == "" && meaning.needsMoney
	return errors.Join(
		need("id", l.has(fieldID) || headerID),
		need("order_id or payment_id", l.has(fieldOrder) || paymentsHaveIDs),
		need("payment_id", l.has(fieldPayment) || !paymentsHaveIDs),
		need(string(meaning.item), meaning.item == "" || l.has(meaning.item)),
		need("price_before beside its adjustments", !priced || l.has(fieldPriceBefore) || !slices.ContainsFunc(adjustmentFields, l.has)),
		need("amount", l.has(fieldAmount) || !meaning.needsMoney),
		need("currency (and there is no fixed_currency)", l.has(fieldCurrency) || m.currency != "" || !l.has(fieldAmount)),
		endpoint.Require(l[fieldCurrency].key, !l.has(fieldCurrency) || m.currency == "", "and mapping.fixed_currency are both set; keep one"),
	)
}

// checkApart refuses two fields that no body could both give.
func (l layout) checkApart(endpoint config.Endpoint) error {
	for _, f := range fields {
		for _, other := range fields {
			for _, p := range l[f].source {
				if slices.ContainsFunc(l[other].source, p.holds) {
					return endpoint.Require(l[f].key, false, fmt.Sprintf("is %s, which the path of %s takes for an object", p, other))
				}
				alone := f == fieldAmount || f == fieldCurrency
				if alone && other != f && other != fieldID && l[other].has(p) {
					return endpoint.Require(l[f].key, false, fmt.Sprintf("is %s, which is also the path of %s", p, other))
				}
			}
		}
	}
	return nil
}

// checkID refuses an event id that two different events would share, since the second would be dropped.
func (m *mapping) checkID(endpoint config.Endpoint, l layout) error {
	id, eventType := l[fieldID], l[fieldType]
	borrowed := func(p path) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return f != fieldID && l[f].has(p) })
	}
	if !l.has(fieldID) || !all(id.source, borrowed) {
		return nil
	}
	if all(id.source, eventType.has) {
		return endpoint.Require(id.key, false, "is only the type, so every later event of a type would count as a duplicate; join an object's id to it")
	}
	untold := slices.DeleteFunc(slices.Clone(eventType.source), id.has)
	return endpoint.Require(id.key, len(untold) == 0 || len(m.types) == 1, fmt.Sprintf(
		"names an object and not an event, so its later events would count as duplicates; join the type to it, as in: %s",
		slices.Concat(untold, id.source)))
}

func all(paths source, hold func(path) bool) bool {
	return !slices.ContainsFunc(paths, func(p path) bool { return !hold(p) })
}
