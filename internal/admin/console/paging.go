package console

import (
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

const pageSize = 25

var errBadCursor = userError{http.StatusBadRequest, "The address does not name a page of this list."}

// A list is one page of rows, newest first, with the addresses of its neighbours where it has them.
type list[Row any] struct {
	Rows          []Row
	Newest, Older string
}

// readList reads the page that the address names. Place gives a row's time and id, as the store sorts them.
func readList[Row any](r *request, read func(store.Page) ([]Row, error), place func(Row) (time.Time, string)) (l list[Row], err error) {
	query := r.URL.Query()
	address := func() string { return r.URL.Path + "?" + query.Encode() }
	wanted := store.Page{BeforeID: query.Get("before_id"), Limit: pageSize + 1} // the extra row tells of an older page
	if query.Has("before") {
		if wanted.Before, err = time.Parse(time.RFC3339Nano, query.Get("before")); err != nil {
			return l, errBadCursor
		}
		query.Del("before")
		query.Del("before_id")
		l.Newest = address()
	}
	if l.Rows, err = read(wanted); len(l.Rows) > pageSize {
		l.Rows = l.Rows[:pageSize]
		at, id := place(l.Rows[pageSize-1])
		query.Set("before", at.UTC().Format(time.RFC3339Nano))
		query.Set("before_id", id)
		l.Older = address()
	}
	return l, err
}
