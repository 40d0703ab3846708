package admin

import (
	"net/url"
	"strconv"
	"time"
)

// A List is one page of a list, newest first.
type List[T any] struct {
	Data []T     `json:"data"`
	Next *string `json:"next" doc:"The cursor of the next page; null on the last"`
}

// Page chooses a part of a list. Its zero value is the newest 50.
type Page struct {
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// query encodes the page and the filters, which are names and values in turn.
func (p Page) query(filters ...string) string {
	values := url.Values{}
	if p.Limit != 0 {
		values.Set("limit", strconv.Itoa(p.Limit))
	}
	filters = append(filters, "cursor", p.Cursor)
	for i := 0; i < len(filters); i += 2 {
		if filters[i+1] != "" {
			values.Set(filters[i], filters[i+1])
		}
	}
	return "?" + values.Encode()
}

func timeFilter(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}
