package square

import (
	"context"
	"iter"
	"net/url"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonapi"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// changesKept is how far back Square's lists go by default.
const changesKept = 365 * 24 * time.Hour

// ListChanges lists what was updated in a window. It does without Square's search for events, which an OAuth token may not
// use and which must be turned on beforehand.
func (a api) ListChanges(ctx context.Context, from, until time.Time) iter.Seq2[[]provider.Change, error] {
	window := func() url.Values {
		return url.Values{
			"updated_at_begin_time": {from.UTC().Format(time.RFC3339)}, "updated_at_end_time": {until.Add(time.Second).UTC().Format(time.RFC3339)},
			"sort_field": {"UPDATED_AT"}, "sort_order": {"ASC"}, "limit": {"100"},
		}
	}
	return func(yield func([]provider.Change, error) bool) {
		list := func(name string, query url.Values) (goOn bool) {
			for page, err := range a.pages(ctx, name+"s", query) {
				if !yield(a.changesIn(name, page, from), err) || err != nil {
					return false
				}
			}
			return true
		}
		locations, err := a.locations(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, location := range locations { // the list of payments has only one location's
			query := window()
			if query.Set("location_id", location); !list("payment", query) {
				return
			}
		}
		_ = list("refund", window()) && list("dispute", url.Values{}) // the last has no filter on time
	}
}

func (a api) changesIn(name string, page []jsonfield.Object, from time.Time) (changes []provider.Change) {
	for _, entry := range page {
		report, ignored := a.report(name, entry)
		if updatedAt := entry.Time("updated_at"); ignored != "" || updatedAt != 0 && updatedAt < from.UnixMicro() {
			continue
		}
		if own := report.Facts[0]; own.Kind != payment.KindRefund || own.Stage != payment.StagePending {
			changes = append(changes, provider.Change{Report: payment.Report{Payment: report.Payment, Facts: []payment.Fact{own}}})
		}
	}
	return changes
}

func (a api) locations(ctx context.Context) (ids []string, _ error) {
	if len(a.settings.Locations) > 0 {
		return a.settings.Locations, nil
	}
	all, err := jsonapi.All(a.pages(ctx, "locations", url.Values{}))
	for _, location := range all {
		ids = append(ids, location.Text("id"))
	}
	return ids, err
}
