package assert

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

type recorder struct {
	testing.TB
	failures string
}

func (r *recorder) Errorf(format string, arguments ...any) {
	r.failures += fmt.Sprintf(format, arguments...)
}

func TestAnAssertionFailsOnlyWhenItShouldAndShowsWhy(t *testing.T) {
	type private struct{ values []int }
	wrapped := fmt.Errorf("read: %w", io.EOF)
	for want, check := range map[string]func(testing.TB){
		"n: got 1, want 2":                 func(t testing.TB) { Equal(t, "n", 1, 2) },
		"p (-want +got)":                   func(t testing.TB) { Equal(t, "p", private{make([]int, 80)}, private{}) },
		"should be true, but is not: paid": func(t testing.TB) { True(t, "paid", false) },
		"should be false, but is not: due": func(t testing.TB) { False(t, "due", true) },
		"\"x\" is not in:\nabc":            func(t testing.TB) { Contains(t, "log", "abc", "x") },
		`found "b" in "abc"`:               func(t testing.TB) { NotContains(t, "log", "abc", "b") },
		"got the error <nil>, want EOF":    func(t testing.TB) { ErrorIs(t, "read", nil, io.EOF) },
		"": func(t testing.TB) {
			Equal(t, "p", private{[]int{1}}, private{[]int{1}})
			True(t, "paid", true)
			False(t, "due", false)
			Contains(t, "log", "abc", "b")
			NotContains(t, "log", "abc", "x")
			ErrorIs(t, "read", wrapped, io.EOF)
		},
	} {
		r := &recorder{TB: t}
		check(r)
		if !strings.Contains(r.failures, want) || (want == "") != (r.failures == "") {
			t.Errorf("got the failures %q, want %q", r.failures, want)
		}
	}
}
