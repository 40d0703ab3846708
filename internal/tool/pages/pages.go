// Package pages reads a list of the admin API to its end.
package pages

import "github.com/tillwire/tillwire/pkg/admin"

const limit = 1000 // the most that the API gives

// Each visits every page of a list, and stops at the first error. An empty list has one empty page.
func Each[Item any](fetch func(admin.Page) (admin.List[Item], error), visit func([]Item) error) error {
	for page := (admin.Page{Limit: limit}); ; {
		list, err := fetch(page)
		if err != nil {
			return err
		}
		if err := visit(list.Data); err != nil || list.Next == nil {
			return err
		}
		page.Cursor = *list.Next
	}
}
