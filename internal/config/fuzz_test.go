package config_test

import (
	"testing"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

func FuzzValues(f *testing.F) {
	for _, text := range append(hostile.Texts(hostile.SeedBytes), "7d", "2027-01-31 00:00:00+0500", "a, b") {
		f.Add(text)
	}
	// The values are the operator's own, and the libraries quote a wrong one in errors that are then dropped.
	bound := hostile.Bound{Fixed: hostile.Usual.Fixed, PerByte: 64}
	f.Fuzz(func(t *testing.T, text string) {
		node := ast.String(&token.Token{Value: text, Position: &token.Position{}})
		bound.Check(t, "a duration", len(text), func() { _ = new(config.Duration).UnmarshalYAML(node) })
		bound.Check(t, "a time", len(text), func() { _ = new(config.Time).UnmarshalYAML(node) })
		bound.Check(t, "a list", len(text), func() { _, _ = config.Env{"LIST": text}.List("LIST") })
	})
}
