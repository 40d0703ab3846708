// Package match holds a provider's report against the movements: the one check that does not rest on webhooks.
//
// It sorts the rows and the period's movements by payment, on disk. Most payments agree at once. The others are looked up,
// since a row may name an alias, and its movement may be from another period.
package match

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/tool/csvfile"
	"github.com/tillwire/tillwire/internal/tool/disksort"
	"github.com/tillwire/tillwire/internal/tool/pages"
	"github.com/tillwire/tillwire/pkg/admin"
)

const idsInLookup = 1000

// A Matcher matches the reports of one source.
type Matcher struct {
	API     *admin.Client
	Source  string
	Formats []provider.ReportFormat
	Period  Period         // an end that is zero is the file's own
	Zone    *time.Location // of the file's times that have none; may be nil
}

// Run reads and checks a whole report, and then compares it.
func (m Matcher) Run(ctx context.Context, report io.Reader) (Result, error) {
	result := Result{Differences: []Difference{}, Undecided: []string{}}
	all, err := disksort.Sort(ctx, func(add func(...string)) error {
		if err := m.read(report, &result, add); err != nil {
			return err
		}
		return m.listMovements(ctx, result.Period, add)
	})
	if err != nil {
		return result, err
	}
	defer all.Close()

	byOwnID, err := disksort.Sort(ctx, func(add func(...string)) error { return m.resolveAliases(ctx, all, result.Period, add) })
	if err != nil {
		return result, err
	}
	defer byOwnID.Close()

	lookups := m.newLookups(ctx, func(g group, record *admin.PaymentRecord) {
		if g.movements = nil; record != nil {
			for _, movement := range record.Movements {
				g.movements = append(g.movements, entryOfMovement(movement))
			}
		}
		result.add(g.paymentID, result.Period.compare(g, record))
	})
	err = eachGroup(byOwnID, func(g group) error {
		v, agrees := result.Period.agreesAtOnce(g)
		if !agrees {
			return lookups.add(g)
		}
		result.add(g.paymentID, v)
		return nil
	})
	err = cmp.Or(err, lookups.flush())
	slices.SortStableFunc(result.Differences, func(a, b Difference) int { return a.At.Compare(b.At) })
	return result, err
}

func (m Matcher) read(report io.Reader, result *Result, add func(...string)) error {
	layouts := make([]csvfile.Columns, len(m.Formats))
	for i, format := range m.Formats {
		layouts[i] = csvfile.Columns{Name: format.Name, Required: format.Required, Optional: format.Optional}
	}
	rows, err := csvfile.Open(report, layouts...)
	if err != nil {
		return err
	}
	format, apart := m.Formats[rows.Layout], newSumsApart()
	wanted := Period{m.Period.Since, cmp.Or(m.Period.Until, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))}
	var own Period
	var problems csvfile.Problems
	err = rows.Each(&problems, func(cells *csvfile.Row) {
		row := format.Read(cells, m.Zone)
		if cells.Failed() {
			return
		}
		if row.Class == provider.RowMovement && len(row.PaymentIDs) == 0 {
			row.Class, row.Type = provider.RowUnknown, row.Type+" that names no payment"
		}
		if result.Rows++; wanted.holds(row.At) {
			apart.add(row)
		} else {
			result.OutsidePeriod++
		}
		if row.Class == provider.RowMovement { // a fee or a payout can be booked days after the last of them
			own.extendTo(row.At)
			add(entryOfRow(cells.Line, row).fields()...)
		}
	})
	if err = errors.Join(problems.Err(), err); err != nil {
		return err
	}
	apart.fill(result)
	result.Report, result.Period = format.Name, Period{cmp.Or(m.Period.Since, own.Since), cmp.Or(m.Period.Until, own.Until)}
	if p := result.Period; p.Since.IsZero() || !p.Until.After(p.Since) {
		return errors.New("no row of a payment gives a period; name one with --since and --until")
	}
	return nil
}

// extendTo makes the period hold a whole second, since reports give no finer times.
func (p *Period) extendTo(at time.Time) {
	if p.Since.IsZero() || at.Before(p.Since) {
		p.Since = at
	}
	if end := at.Add(time.Second); end.After(p.Until) {
		p.Until = end
	}
}

func (m Matcher) listMovements(ctx context.Context, period Period, add func(...string)) error {
	period = period.widened(maxEdge)
	filter := admin.MovementFilter{Source: m.Source, Since: period.Since, Until: period.Until}
	fetch := func(page admin.Page) (admin.List[admin.Movement], error) { return m.API.Movements(ctx, filter, page) }
	return pages.Each(fetch, func(movements []admin.Movement) error {
		for _, movement := range movements {
			add(entryOfMovement(movement).fields()...)
		}
		return nil
	})
}

// agreesAtOnce reports whether each of a group's rows and movements has a partner, so that it needs no lookup.
func (p Period) agreesAtOnce(g group) (verdict, bool) {
	if len(g.rows) != len(withoutCorrections(g.movements)) {
		return verdict{}, false
	}
	v := p.compare(g, nil)
	return v, len(v.differences) == 0 && !v.undecided && v.matched == len(g.rows)
}

// resolveAliases adds all entries again, under the ids that their payments have here.
func (m Matcher) resolveAliases(ctx context.Context, all *disksort.Sorted, period Period, add func(...string)) error {
	lookups := m.newLookups(ctx, func(g group, record *admin.PaymentRecord) {
		for _, e := range slices.Concat(g.rows, g.movements) {
			if record != nil {
				e.paymentID = record.ID
			}
			add(e.fields()...)
		}
	})
	err := eachGroup(all, func(g group) error {
		if _, agrees := period.agreesAtOnce(g); !agrees {
			return lookups.add(g)
		}
		lookups.visit(g, nil)
		return nil
	})
	return cmp.Or(err, lookups.flush())
}

// lookups finds the payments of groups, many in one request.
type lookups struct {
	find    func(ids []string) ([]admin.PaymentRecord, error)
	visit   func(group, *admin.PaymentRecord)
	waiting []group
}

func (m Matcher) newLookups(ctx context.Context, visit func(group, *admin.PaymentRecord)) *lookups {
	return &lookups{visit: visit, find: func(ids []string) ([]admin.PaymentRecord, error) { return m.API.LookUpPayments(ctx, m.Source, ids) }}
}

func (l *lookups) add(g group) error {
	if l.waiting = append(l.waiting, g); len(l.waiting) < idsInLookup/2 { // each has up to two ids
		return nil
	}
	return l.flush()
}

func (l *lookups) flush() error {
	otherID := func(g group) (id string) {
		for _, row := range g.rows {
			id = cmp.Or(id, row.otherID)
		}
		return id
	}
	var ids []string
	for _, g := range l.waiting {
		if ids = append(ids, g.paymentID); len(g.movements) == 0 {
			ids = append(ids, otherID(g))
		}
	}
	found, err := l.find(ids)
	if err != nil {
		return err
	}
	records := make(map[string]*admin.PaymentRecord, len(found))
	for i := range found {
		records[found[i].FoundBy] = &found[i]
	}
	for _, g := range l.waiting {
		l.visit(g, cmp.Or(records[g.paymentID], records[otherID(g)]))
	}
	l.waiting = l.waiting[:0]
	return nil
}
