package pages

import (
	"errors"
	"slices"
	"testing"

	"github.com/tillwire/tillwire/pkg/admin"
)

func TestEachFollowsTheCursorsUntilAnError(t *testing.T) {
	errBroken := errors.New("broken")
	lists := map[string]admin.List[int]{"": {Data: []int{1, 2}, Next: new("b")}, "b": {Data: []int{3}}}
	for name, c := range map[string]struct {
		fetchErr, visitErr error // of the second fetch, and of each visit
		want               []int
		wantErr            error
	}{
		"no error":      {nil, nil, []int{1, 2, 3}, nil},
		"a fetch fails": {errBroken, nil, []int{1, 2}, errBroken},
		"a visit fails": {nil, errBroken, []int{1, 2}, errBroken},
	} {
		var got []int
		err := Each(func(page admin.Page) (admin.List[int], error) {
			if page.Cursor != "" {
				return lists[page.Cursor], c.fetchErr
			}
			return lists[""], nil
		}, func(items []int) error {
			got = append(got, items...)
			return c.visitErr
		})
		if !slices.Equal(got, c.want) || !errors.Is(err, c.wantErr) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, got, err, c.want, c.wantErr)
		}
	}
}
