// Package assert holds the tests' assertions. It needs none of the harness's servers, so a pure test compiles quickly.
//
// Each takes a short description, and shows the values that it judged. Only [Must] and [Eventually] end the test.
package assert

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const lineBytes = 100

var everyField = cmp.Exporter(func(reflect.Type) bool { return true })

// Must ends the test if there was an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal compares two values deeply, unexported fields included. Long values are shown as a diff.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if cmp.Equal(got, want, everyField) {
		return
	}
	if a, b := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); a != b && max(len(a), len(b)) <= lineBytes {
		t.Errorf("%s: got %s, want %s", what, a, b)
		return
	}
	t.Errorf("%s (-want +got):\n%s", what, cmp.Diff(want, got, everyField))
}

// True expects a statement to hold.
func True(t testing.TB, statement string, holds bool) {
	t.Helper()
	if !holds {
		t.Errorf("should be true, but is not: %s", statement)
	}
}

// False expects a statement not to hold.
func False(t testing.TB, statement string, holds bool) {
	t.Helper()
	if holds {
		t.Errorf("should be false, but is not: %s", statement)
	}
}

// Contains expects a text to have a part.
func Contains(t testing.TB, what, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%s: %q is not in:\n%s", what, part, text)
	}
}

// NotContains expects a text not to have a part.
func NotContains(t testing.TB, what, text, part string) {
	t.Helper()
	if at := strings.Index(text, part); at >= 0 {
		t.Errorf("%s: found %q in %q", what, part, text[max(at-lineBytes, 0):min(at+len(part)+lineBytes, len(text))])
	}
}

// ErrorIs expects an error to be, or to wrap, another.
func ErrorIs(t testing.TB, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got the error %v, want %v", what, got, want)
	}
}
