package config

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/prometheus/common/model"
)

// An Enum is one of a fixed set of choices. It is read in any letter case.
type Enum string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (e *Enum) UnmarshalText(text []byte) error {
	*e = Enum(strings.ToLower(strings.TrimSpace(string(text))))
	return nil
}

// Keys is one name, or a list of names of which the first that is present counts.
type Keys []string

// UnmarshalYAML implements [yaml.NodeUnmarshaler].
func (k *Keys) UnmarshalYAML(node ast.Node) error {
	if _, list := node.(*ast.SequenceNode); list {
		return yaml.NodeToValue(node, (*[]string)(k))
	}
	*k = Keys{""}
	return yaml.NodeToValue(node, &(*k)[0])
}

// Valid reports whether there are 1 to 10 keys, and none is empty.
func (k Keys) Valid() bool { return len(k) > 0 && len(k) <= 10 && !slices.Contains(k, "") }

// Among reports whether the keys are valid, and all among some names.
func (k Keys) Among(names []string) bool {
	return k.Valid() && !slices.ContainsFunc(k, func(key string) bool { return !slices.Contains(names, key) })
}

// First returns the first value that read gives for one of the keys, or nothing.
func (k Keys) First(read func(key string) string) string {
	for _, key := range k {
		if value := read(key); value != "" {
			return value
		}
	}
	return ""
}

// A Duration is written with units, such as 500ms, 5m or 7d.
type Duration struct{ time.Duration }

// UnmarshalYAML implements [yaml.NodeUnmarshaler].
func (d *Duration) UnmarshalYAML(node ast.Node) error {
	parsed, err := model.ParseDuration(node.GetToken().Value)
	if err != nil {
		return &yaml.SyntaxError{Token: node.GetToken(), Message: "expected a duration in whole units, such as 500ms, 5m or 7d"}
	}
	d.Duration = time.Duration(parsed)
	return nil
}

// A Time is written in RFC 3339, with its zone. A space may stand for the T.
type Time struct{ time.Time }

// UnmarshalYAML implements [yaml.NodeUnmarshaler]. The library's own reading turns a mistyped time into
// the zero time, and a secret with that would never expire.
func (t *Time) UnmarshalYAML(node ast.Node) error {
	text := strings.ToUpper(strings.Replace(node.GetToken().Value, " ", "T", 1))
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		parsed, err = time.Parse("2006-01-02T15:04:05-0700", text) // as date +%z writes a zone
	}
	if err != nil {
		return &yaml.SyntaxError{Token: node.GetToken(), Message: "expected a time with its zone, such as 2027-01-31T00:00:00Z"}
	}
	t.Time = parsed.UTC()
	return nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "keys with values"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
