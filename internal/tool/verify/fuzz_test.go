package verify_test

import (
	"testing"

	"github.com/tillwire/tillwire/internal/tool/verify"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

func FuzzParseHeaders(f *testing.F) {
	const size = hostile.SeedBytes / 4
	hostile.AddJSON(f, `{"headers":{"A":["b"]}}`)
	for _, text := range append(hostile.Texts(size), hostile.Numbered("#:1\n", size), hostile.Fill("-H'a:1' ", size)) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		hostile.Patterns.Check(t, "ParseHeaders", len(content), func() {
			header, err := verify.ParseHeaders(content)
			True(t, "there is a header or an error", len(header) > 0 || err != nil)
		})
	})
}
