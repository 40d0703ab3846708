package generic

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

func (a *adapter) Simulate(step provider.Step, secret string, now time.Time) (provider.Message, error) {
	body, err := a.mapping.write(step)
	if err != nil {
		return provider.Message{}, err
	}
	header, err := signature.Sign(a.scheme, secret, signature.Message{ID: step.EventID, Time: now, Body: body})
	return provider.Message{Header: header, Body: body}, err
}

// write makes the body that the mapping reads as a step. Where two fields share a path, the one that says
// more about the money gets it.
func (m *mapping) write(step provider.Step) ([]byte, error) {
	theirs := m.theirTypes()
	at := slices.IndexFunc(theirs, func(name string) bool { return m.types[name] == step.Type })
	switch {
	case at < 0:
		return nil, fmt.Errorf("%w: mapping.types leads none of the provider's types to %s", provider.ErrNoSuchStep, step.Type)
	case m.currency != "" && step.Currency != m.currency:
		return nil, fmt.Errorf("the endpoint's mapping has the fixed_currency %s, so it cannot carry %s", m.currency, step.Currency)
	}

	l, body := m.layouts[step.Type], &draft{}
	for _, kind := range step.AdjustmentKinds() {
		if !l.has(field(kind)) {
			return nil, fmt.Errorf("%w: mapping.paths has no path for %s", provider.ErrNoSuchStep, kind)
		}
	}
	flag := field(step.Flow) // each flow has the field of its name
	if flag != "" && (!l.has(flag) || l[fieldType].has(l[flag].source[0])) {
		return nil, fmt.Errorf("%w: mapping.paths gives %s no path of its own", provider.ErrNoSuchStep, flag)
	}
	put := func(f field, write func(holder provider.JSON, name string)) {
		for _, path := range l[f].source {
			write(body.reach(path))
			if f == fieldOrder {
				break
			}
		}
	}
	text := func(f field, value string) {
		put(f, func(holder provider.JSON, name string) { holder.Text(name, value) })
	}
	text(fieldID, step.EventID)
	put(fieldTime, func(holder provider.JSON, name string) { m.writeTime(holder, name, step.At) })
	text(meanings[step.Type].item, step.Item)
	text(fieldPayment, step.Payment)
	text(fieldOrder, step.Order)
	text(fieldCurrency, step.Currency)
	amount := func(f field, units int64) {
		put(f, func(holder provider.JSON, name string) { m.writeAmount(holder, name, units, step.Currency) })
	}
	for _, kind := range step.AdjustmentKinds() {
		amount(fieldPriceBefore, step.PriceBefore())
		amount(field(kind), step.Adjustments[kind])
	}
	amount(fieldAmount, step.Amount)
	put(flag, func(holder provider.JSON, name string) {
		if values := l[flag].trueIf; values != nil {
			holder.Text(name, values[0])
		} else {
			holder.Bool(name, true)
		}
	})
	parts := strings.SplitN(theirs[at], joiner, len(l[fieldType].source))
	for i, path := range l[fieldType].source {
		if holder, name := body.reach(path); i < len(parts) {
			holder.Text(name, parts[i])
		} else {
			delete(holder, name)
		}
	}
	return body.finish().Bytes(), nil
}

// A draft is an object that is being written. A position in an array becomes a name, which reads the same.
type draft struct {
	values provider.JSON
	nested map[string]*draft
}

func (d *draft) reach(p path) (holder provider.JSON, name string) {
	if d.values == nil {
		d.values, d.nested = provider.JSON{}, map[string]*draft{}
	}
	if len(p) == 1 {
		return d.values, p[0]
	}
	if d.nested[p[0]] == nil {
		d.nested[p[0]] = &draft{}
	}
	return d.nested[p[0]].reach(p[1:])
}

func (d *draft) finish() provider.JSON {
	for name, nested := range d.nested {
		d.values.Object(name, nested.finish())
	}
	return d.values
}
