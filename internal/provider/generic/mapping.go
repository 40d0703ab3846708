package generic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// A field is something that an event can hold, by its name in the built-in payload.
type field string

const (
	fieldID       field = "id"
	fieldType     field = "type"
	fieldOrder    field = "order_id"
	fieldPayment  field = "payment_id"
	fieldRefund   field = "refund_id"
	fieldDispute  field = "dispute_id"
	fieldAmount   field = "amount"
	fieldCurrency field = "currency"
	fieldVersion  field = "version"
	fieldTime     field = "occurred_at"
)

var (
	topFields = []field{
		fieldID, fieldType, fieldOrder, fieldPayment, fieldRefund, fieldDispute, fieldAmount, fieldCurrency, fieldVersion, fieldTime,
	}
	fields = slices.Concat(topFields, factFields)
)

// mappingSettings are the keys under "mapping". One that is left out is as in the built-in payload.
type mappingSettings struct {
	// Paths has no defaults once it is given: a provider's own "version" or "amount" may mean something else.
	Paths map[field]string `yaml:"paths"`
	// PathsFor replaces some of them for one of Tillwire's types, or for a family such as "refund".
	PathsFor      map[string]map[field]string `yaml:"paths_for"`
	Types         map[string]config.Enum      `yaml:"types"` // the provider's against Tillwire's
	Amounts       config.Enum                 `yaml:"amounts"`
	Times         config.Enum                 `yaml:"times"`
	FixedCurrency string                      `yaml:"fixed_currency"`
}

// A mapping says how an endpoint's bodies are read and written.
type mapping struct {
	common         layout
	layouts        map[string]layout // by Tillwire's type
	types          map[string]string // Tillwire's, by the provider's
	amounts, times config.Enum
	currency       string // if it is fixed
	// strict holds each value to the JSON type in the built-in payload's schema.
	strict bool
}

// A layout says where the fields of one type of event are.
type layout map[field]place

type place struct {
	source
	key    string   // of the endpoint's config, for complaints
	trueIf []string // the values that make a flag true; nil if it is a boolean
}

// newMapping reads the settings. With headerID, a signed header can stand in for the event's id.
func newMapping(endpoint config.Endpoint, settings Settings, headerID bool) (*mapping, error) {
	given := *cmp.Or(settings.Mapping, &mappingSettings{})
	m := &mapping{
		amounts:  cmp.Or(given.Amounts, minorUnits),
		times:    cmp.Or(given.Times, rfc3339),
		currency: strings.ToUpper(given.FixedCurrency),
		strict:   settings.Mapping == nil,
	}
	if err := errors.Join(
		endpoint.Require("mapping.amounts", m.amounts == minorUnits || m.amounts == decimal, "must be minor_units or decimal"),
		endpoint.Require("mapping.times", m.times == rfc3339 || unixUnits[m.times] != "", "must be rfc3339, unix_seconds or unix_milliseconds"),
		endpoint.Require("mapping.fixed_currency", m.currency == "" || money.Known(m.currency), "must be an ISO 4217 code, such as EUR"),
		m.setTypes(endpoint, given.Types),
		m.setCommon(endpoint, given.Paths, settings.OrderIDKey),
	); err != nil {
		return nil, err
	}
	if err := m.setLayouts(endpoint, given.PathsFor); err != nil {
		return nil, err
	}
	return m, m.check(endpoint, headerID)
}

func (m *mapping) setTypes(endpoint config.Endpoint, given map[string]config.Enum) error {
	m.types = map[string]string{}
	if given == nil {
		for _, name := range provider.StepTypes {
			m.types[name] = name
		}
		return nil
	}
	problems := []error{endpoint.Require("mapping.types", len(given) > 0, "must name at least one of the provider's types")}
	for _, theirs := range slices.Sorted(maps.Keys(given)) {
		key, ours := config.Key("mapping.types", theirs), string(given[theirs])
		name := strings.ReplaceAll(theirs, " "+joiner+" ", joiner)
		problems = append(problems,
			endpoint.Require(key, slices.Contains(provider.StepTypes, ours), noneOf(ours, provider.StepTypes)),
			endpoint.Require(key, payment.CheckID(name) == nil, "is not 1 to 255 bytes without control characters"),
			endpoint.Require(key, m.types[name] == "", "is listed twice"))
		m.types[name] = ours
	}
	return errors.Join(problems...)
}

func (m *mapping) setCommon(endpoint config.Endpoint, given map[field]string, orderIDKeys config.Keys) error {
	m.common = layout{}
	if given != nil {
		return errors.Join(m.common.set(endpoint, "mapping.paths", given),
			endpoint.Require("order_id_key", slices.Equal(orderIDKeys, defaults.OrderIDKey), "has no effect beside mapping.paths; give order_id a path there"))
	}
	for _, f := range topFields {
		m.common[f] = place{source: source{{string(f)}}, key: "mapping"}
	}
	for _, f := range factFields {
		m.common[f] = place{source: source{{factsObject, string(f)}}, key: "mapping"}
	}
	order, taken := place{key: "order_id_key"}, false
	for _, key := range orderIDKeys {
		order.source = append(order.source, path{key})
		// It may be payment_id, for a sender that has one id for both.
		taken = taken || field(key) != fieldOrder && field(key) != fieldPayment && slices.Contains(topFields, field(key))
	}
	m.common[fieldOrder] = order
	if m.currency != "" {
		delete(m.common, fieldCurrency)
	}
	return errors.Join(
		endpoint.Require("order_id_key", orderIDKeys.Valid(), "may not be empty: it takes a name, or a list of up to 10"),
		endpoint.Require("order_id_key", !taken, "names a field that has another meaning"))
}

func (m *mapping) setLayouts(endpoint config.Endpoint, given map[string]map[field]string) error {
	m.layouts = map[string]layout{}
	for _, ours := range m.types {
		m.layouts[ours] = maps.Clone(m.common)
	}
	// A family sorts before its types, so the narrower entry wins.
	for _, scope := range slices.SortedFunc(maps.Keys(given), func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) }) {
		key, used := config.Key("mapping.paths_for", scope), false
		if _, moved := given[scope][fieldType]; moved {
			return endpoint.Require(key+".type", false, "cannot depend on the type; it belongs in mapping.paths")
		}
		for ours, l := range m.layouts {
			if family, _, _ := strings.Cut(ours, "."); !strings.EqualFold(scope, ours) && !strings.EqualFold(scope, family) {
				continue
			}
			used = true
			if err := l.set(endpoint, key, given[scope]); err != nil {
				return err
			}
		}
		if !used {
			return endpoint.Require(key, false, "is no type that mapping.types leads to, and no family of one: payment, refund or dispute")
		}
	}
	return nil
}

// set reads the paths under a key of the config. An empty one takes its field out.
func (l layout) set(endpoint config.Endpoint, under string, given map[field]string) error {
	var problems []error
	for _, f := range slices.Sorted(maps.Keys(given)) {
		key := config.Key(under, string(f))
		text, trueIf := given[f], []string(nil)
		if slices.Contains(flagFields, f) {
			text, trueIf = parseCondition(text)
		}
		paths, err := parseSource(text)
		switch {
		case !slices.Contains(fields, f):
			problems = append(problems, endpoint.Require(key, false, fmt.Sprintf("is none of the fields %v", fields)))
		case given[f] == "":
			delete(l, f)
		case err != nil:
			problems = append(problems, endpoint.Require(key, false, err.Error()))
		case len(paths) > 1 && f != fieldID && f != fieldType:
			problems = append(problems, endpoint.Require(key, false, "takes one path; only id and type can join several"))
		case slices.Contains(trueIf, ""):
			problems = append(problems, endpoint.Require(key, false, "must have a value after each = and |, as in: data.reason = cycle | retry"))
		default:
			l[f] = place{paths, key, trueIf}
		}
	}
	return errors.Join(problems...)
}

func (l layout) has(f field) bool { return len(l[f].source) > 0 }

func (m *mapping) theirTypes() []string { return slices.Sorted(maps.Keys(m.types)) }

func noneOf(given string, known []string) string {
	return fmt.Sprintf("is %q, which is none of: %s", given, strings.Join(known, ", "))
}
