package console

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

const (
	pageSize = 25

	// The store reads lists in one direction, so a URL carries the starts of the pages that led to it. This keeps it
	// within what proxies accept, and drops the earliest.
	maxTrailBytes = 1200
)

var errBadCursor = userError{http.StatusBadRequest, "The URL does not name a page of this list."}

// A list is one page of rows, newest first, with the URLs of the first, previous and next page where they apply.
type list[Row any] struct {
	Rows                 []Row
	Newest, Newer, Older string
	Here                 string // for the parameter "back" of a link to a row's page: see [request.Back]
}

// readList reads the page that the URL names. sortKey gives the time and id by which the store sorts a row.
func readList[Row any](r *request, read func(store.Page) ([]Row, error), sortKey func(Row) (time.Time, string)) (l list[Row], err error) {
	query := r.URL.Query()
	start, trail := query.Get("before"), query["newer"]
	query.Del("before")
	query.Del("newer")
	pageURL := func(start string, trail []string) string {
		page := maps.Clone(query)
		if start != "" {
			page["before"], page["newer"] = []string{start}, shortTrail(trail)
		}
		return (&url.URL{Path: r.URL.Path, RawQuery: page.Encode()}).String()
	}
	wanted := store.Page{Limit: pageSize + 1} // an extra row shows that there is an older page
	if l.Here = pageURL(start, trail); start != "" {
		if wanted.Before, wanted.BeforeID, err = parseCursor(start); err != nil {
			return l, err
		}
		l.Newest = pageURL("", nil)
		if last := len(trail) - 1; last >= 0 {
			l.Newer = pageURL(trail[last], trail[:last])
		}
	}
	l.Rows, err = read(wanted)
	if len(l.Rows) > pageSize {
		l.Rows = l.Rows[:pageSize]
		l.Older = pageURL(cursor(sortKey(l.Rows[pageSize-1])), append(trail, start))
	}
	return l, err
}

func cursor(at time.Time, id string) string { return strconv.FormatInt(at.UnixMicro(), 36) + "." + id }

func parseCursor(text string) (time.Time, string, error) {
	digits, id, whole := strings.Cut(text, ".")
	micros, err := strconv.ParseInt(digits, 36, 64)
	if at := time.UnixMicro(micros).UTC(); whole && err == nil && at.Year() >= 1 && at.Year() <= 9999 {
		return at, id, nil
	}
	return time.Time{}, "", errBadCursor
}

func shortTrail(trail []string) []string {
	size := 0
	for i := len(trail) - 1; i >= 0; i-- {
		if size += len("&newer=") + len(url.QueryEscape(trail[i])); size > maxTrailBytes {
			return trail[i+1:]
		}
	}
	return trail
}

// Back returns the page of the console that the parameter "back" names, or else a fallback.
func (r *request) Back(fallback string) string {
	back, err := url.Parse(r.FormValue("back"))
	if err != nil || back.Scheme != "" || back.Host != "" || !strings.HasPrefix(back.Path, Path) || path.Clean(back.Path) != back.Path {
		return fallback
	}
	return (&url.URL{Path: back.Path, RawQuery: back.Query().Encode()}).String()
}
