package generic

import (
	"testing"

	"github.com/tillwire/tillwire/test/harness/hostile"
)

func FuzzSource(f *testing.F) {
	const size = hostile.SeedBytes / 8
	for _, text := range append(hostile.Texts(size), `data.items.0.a\.b + id`, hostile.Fill(`\.`, size)) {
		f.Add(text + "a")
	}
	f.Fuzz(func(t *testing.T, text string) {
		hostile.Patterns.Check(t, "parseSource", len(text), func() {
			if paths, err := parseSource(text); err == nil && len(paths[0]) == 0 {
				t.Errorf("%q gives an empty path", text)
			}
		})
	})
}
