package verify_test

import (
	"testing"

	"github.com/tillwire/tillwire/internal/tool/verify"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// The file is the operator's own, and each of its shortest lines or values becomes a header.
var savedHeaders = hostile.Bound{Fixed: 1 << 20, PerByte: 512}

func FuzzParseHeaders(f *testing.F) {
	hostile.AddJSON(f, `{"headers":{"A":["b"]}}`)
	for _, text := range append(hostile.Texts(hostile.SeedBytes), hostile.Numbered("#:1\n", hostile.SeedBytes), hostile.Fill("-H'a:1' ", hostile.SeedBytes)) {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		savedHeaders.Check(t, "ParseHeaders", len(content), func() {
			header, err := verify.ParseHeaders(content)
			True(t, "there is a header or an error", len(header) > 0 || err != nil)
		})
	})
}
