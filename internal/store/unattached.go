package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/payment"
)

const (
	// A payment counts for [Unattached.OldestRecent] for this long after its latest change. Money that belongs to no
	// order stays unattached for good, and its alert would otherwise never end.
	recentlyUnattached = 7 * 24 * time.Hour

	// This many rows of an earlier version are added up on the spot. Any others count once their totals are filled in.
	maxRowsWithoutTotals = 1000
	keySampleSize        = 100
	maxKeysShown         = 10
)

// Unattached describes the payments that hold money and name no order. Renewals are not among them.
type Unattached struct {
	Count        int64
	OldestRecent time.Time          // the earliest time at which one of the recent ones last changed, or zero
	Sources      []UnattachedSource // of the newest ones, sorted
}

// An UnattachedSource has the keys that a source's unattached payments carry, the most frequent first. One of them
// may hold the order's id.
type UnattachedSource struct {
	Source string
	Keys   []string
}

func isRenewal(p *payment.Payment) bool {
	_, renewal := p.Renewal()
	return renewal
}

func isUnattached(p *payment.Payment, totals *payment.Totals) bool {
	return p.OrderID == "" && !isRenewal(p) && (totals.Kept() > 0 || totals.IsAuthorized() && totals.Approved > totals.Refunded)
}

// Unattached reads only the index payments_unattached and a bounded number of its rows.
func (s *Store) Unattached(ctx context.Context) (found Unattached, err error) {
	const from = ` FROM payments WHERE order_id IS NULL AND joined_to IS NULL AND unattached IS NOT FALSE AND `
	since := time.Now().Add(-recentlyUnattached)
	var oldest *time.Time
	var sample, withoutTotals []paymentRow
	scan := func(row pgx.Row) (paymentRow, error) { return paymentTable.scan(row) }
	err = s.snapshot(ctx, "count unattached payments", func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL enable_seqscan = off`) // the statistics may be from before the totals were filled in
		batch.Queue(`SELECT count(*), min(unattached_at) FILTER (WHERE unattached_at > $1)`+from+`unattached`, since).
			QueryRow(func(row pgx.Row) error { return row.Scan(&found.Count, &oldest) })
		// A row with a damaged time cannot be scanned, and must not hide the others.
		const newest = ` AND isfinite(created_at) ORDER BY unattached DESC, unattached_at DESC, created_at DESC LIMIT $1`
		eachRow(batch.Queue(`SELECT `+paymentTable.columns+from+`unattached`+newest, keySampleSize), appendTo(&sample, scan))
		eachRow(batch.Queue(`SELECT `+paymentTable.columns+from+`unattached IS NULL`+newest, maxRowsWithoutTotals), appendTo(&withoutTotals, scan))
	})
	for _, row := range withoutTotals {
		if p, unreadable := row.payment(); unreadable != nil || !isUnattached(p, new(p.Totals(""))) {
			continue
		}
		found.Count++
		sample = append(sample, row)
		if row.createdAt.After(since) && (oldest == nil || row.createdAt.Before(*oldest)) {
			oldest = &row.createdAt
		}
	}
	if oldest != nil {
		found.OldestRecent = *oldest
	}
	found.Sources = unusedKeys(sample)
	return found, err
}

func unusedKeys(rows []paymentRow) (sources []UnattachedSource) {
	counts := map[string]map[string]int{}
	for _, row := range rows {
		if counts[row.key.Source] == nil {
			counts[row.key.Source] = map[string]int{}
		}
		if p, unreadable := row.payment(); unreadable == nil {
			for _, key := range p.UnusedKeys() {
				counts[row.key.Source][key]++
			}
		}
	}
	for _, source := range slices.Sorted(maps.Keys(counts)) {
		count := counts[source]
		keys := slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(count[b]-count[a], cmp.Compare(a, b)) })
		sources = append(sources, UnattachedSource{source, keys[:min(len(keys), maxKeysShown)]})
	}
	return sources
}
