package format_test

import (
	"testing"

	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// An order may have any number of facts and reviews, so no count can be refused, and the three bytes of "{}," become a
// whole struct. Only Tillwire writes these formats.
var stored = hostile.Bound{Fixed: 1 << 20, PerByte: 1024}

func FuzzDecode(f *testing.F) {
	for _, valid := range []string{`[{"kind":"attempt"}]`, `{"reviews":[],"decisions":[]}`, `{"report":{"facts":[]},"terms":{"detail":{}}}`} {
		for _, seed := range hostile.JSON(valid, hostile.SeedBytes/4) {
			f.Add(seed.Bytes())
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		text := string(body)
		stored.Check(t, "DecodeFacts", len(body), func() { _, _ = format.DecodeFacts(text) })
		stored.Check(t, "DecodeOrder", len(body), func() { _, _ = format.DecodeOrder(text) })
		stored.Check(t, "DecodeLocalEvent", len(body), func() { _, _ = format.DecodeLocalEvent(body) })
	})
}
