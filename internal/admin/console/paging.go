package console

import (
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

const pageSize = 25

var errBadCursor = userError{http.StatusBadRequest, "The URL does not name a page of this list."}

// A list is one page of rows, newest first, with the URLs of the first and the next page where they apply.
type list[Row any] struct {
	Rows          []Row
	Newest, Older string
}

// readList reads the page that the URL names. sortKey gives the time and id by which the store sorts a row.
func readList[Row any](r *request, read func(store.Page) ([]Row, error), sortKey func(Row) (time.Time, string)) (l list[Row], err error) {
	query := r.URL.Query()
	pageURL := func() string { return r.URL.Path + "?" + query.Encode() }
	wanted := store.Page{BeforeID: query.Get("before_id"), Limit: pageSize + 1} // an extra row shows that there is an older page
	if query.Has("before") {
		if wanted.Before, err = time.Parse(time.RFC3339Nano, query.Get("before")); err != nil {
			return l, errBadCursor
		}
		query.Del("before")
		query.Del("before_id")
		l.Newest = pageURL()
	}
	l.Rows, err = read(wanted)
	if len(l.Rows) > pageSize {
		l.Rows = l.Rows[:pageSize]
		at, id := sortKey(l.Rows[pageSize-1])
		query.Set("before", at.UTC().Format(time.RFC3339Nano))
		query.Set("before_id", id)
		l.Older = pageURL()
	}
	return l, err
}
