package hostile_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// A verdict notes a failure in place of reporting it.
type verdict struct {
	testing.TB
	failed bool
}

func (v *verdict) Errorf(string, ...any) { v.failed = true }

func exceeds(t *testing.T, parse func([]byte)) bool {
	v := &verdict{TB: t}
	for _, document := range hostile.JSON(`{"items":[]}`, 2*hostile.SeedBytes) {
		body := document.Bytes()
		hostile.Usual.Check(v, "the parser", len(body), func() { parse(body) })
		if v.failed {
			return true
		}
	}
	return false
}

func TestTheBoundCatchesCarelessParsers(t *testing.T) {
	True(t, "one that builds every item fails", exceeds(t, func(body []byte) { gjson.GetBytes(body, "items").Array() }))
	True(t, "one that recurses without limit fails", exceeds(t, func(body []byte) { gjson.ValidBytes(body) }))
	False(t, "one that copies its input fails", exceeds(t, func(body []byte) { _ = bytes.Clone(body) }))
}

func TestOneDisturbedMeasurementDoesNotFailTheCheck(t *testing.T) {
	disturbance := 1 << 20
	hostile.Usual.Check(t, "the parser", 0, func() {
		_ = strings.Repeat("x", disturbance)
		disturbance = 0
	})
}

func TestEveryValueIsReplacedInItsTurn(t *testing.T) {
	const size = 8 << 10
	documents := hostile.JSON(`{"a": {"b": [{"c": "x"}]}, "d": 1}`, size)
	for _, document := range documents {
		True(t, "it is JSON", json.Valid(document.Bytes()))
	}
	for _, path := range []string{"a", "a.b", "a.b.0", "a.b.0.c"} {
		True(t, path+" is replaced", slices.ContainsFunc(documents, func(variant hostile.Variant) bool {
			document := string(variant.Bytes())
			return len(gjson.Get(document, path).Raw) > size/2 && gjson.Get(document, "d").Raw == "1"
		}))
	}
}
