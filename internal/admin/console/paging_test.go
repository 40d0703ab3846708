package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/store"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func requestFor(t *testing.T, address string) *request {
	return &request{Request: httptest.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)}
}

func TestALongListLeadsBackThroughItsLatestPagesWithShortURLs(t *testing.T) {
	open := func(address string) list[int64] { // row n is from second n
		page, err := readList(requestFor(t, address), func(page store.Page) (rows []int64, _ error) {
			next := int64(10_000)
			if !page.Before.IsZero() {
				next = page.Before.Unix() - 1
			}
			for i := range int64(page.Limit) {
				rows = append(rows, next-i)
			}
			return rows, nil
		}, func(n int64) (time.Time, string) { return time.Unix(n, 0), fmt.Sprint("A.", n) })
		Must(t, err)
		return page
	}
	const first = "/console/orders?status=paid"
	Equal(t, "the page before the second", open(open(first).Older).Newer, first)
	page := open(first)
	for range 200 {
		page = open(page.Older)
		True(t, "the URL is short", len(page.Here) < 1500)
	}
	steps := 0
	for ; page.Newer != ""; steps++ {
		newer := open(page.Newer)
		Equal(t, "the previous page's first row", newer.Rows[0], page.Rows[0]+pageSize)
		page = newer
	}
	True(t, "it leads back 40 pages", steps >= 40)
	Equal(t, "the first page", page.Newest, first)
}

func TestBackStaysInTheConsole(t *testing.T) {
	for back, want := range map[string]string{
		"/console/orders?status=paid": "/console/orders?status=paid", "": "-", "/v1/status": "-", "/console/../v1/status": "-",
		"/console/%2e%2e/v1": "-", "//127.0.0.1:1/console/orders": "-", "javascript:/console/orders": "-",
	} {
		Equal(t, "where "+back+" leads", requestFor(t, "/console/order?back="+url.QueryEscape(back)).Back("-"), want)
	}
}
