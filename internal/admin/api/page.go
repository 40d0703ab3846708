package api

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

// Paging holds the query parameters of every list. It is exported for the router's reflection.
type Paging struct {
	Cursor string `query:"cursor" doc:"The value of next in the previous page"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// A cursor is the time and id of a page's last row (keyset pagination), so new rows do not shift later pages.
type cursor struct {
	at time.Time
	id string
}

func (c cursor) encode() *string {
	return new(base64.RawURLEncoding.EncodeToString([]byte(c.at.UTC().Format(time.RFC3339Nano) + " " + c.id)))
}

func (p Paging) page() (store.Page, error) {
	page := store.Page{Limit: p.Limit + 1} // an extra row shows whether there is a next page
	if p.Cursor == "" {
		return page, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	at, id, _ := strings.Cut(string(text), " ")
	if err == nil {
		page.Before, err = time.Parse(time.RFC3339Nano, at)
	}
	if err != nil || !store.IsText(id) {
		return page, invalid("query.cursor", "is not a cursor that this API returned")
	}
	page.BeforeID = id
	return page, nil
}

func list[Row any, Item any](paging Paging, read func(store.Page) ([]Row, error), view func(Row) (Item, cursor)) (*response[admin.List[Item]], error) {
	page, err := paging.page()
	if err != nil {
		return nil, err
	}
	rows, err := read(page)
	if err != nil {
		return nil, err
	}
	items := admin.List[Item]{Data: []Item{}}
	for _, row := range rows[:min(len(rows), paging.Limit)] {
		item, at := view(row)
		items.Data = append(items.Data, item)
		if len(items.Data) == paging.Limit && len(rows) > paging.Limit {
			items.Next = at.encode()
		}
	}
	return &response[admin.List[Item]]{items}, nil
}
