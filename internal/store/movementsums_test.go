package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestStoredSumsCountEachMovementOnceInAnyOrderOfCommits(t *testing.T) {
	db, url := storetest.New(t)
	book := func(second, amount int) string {
		return fmt.Sprintf(`INSERT INTO movements (booked_at, recorded_at, amount, source, payment_id, kind, currency)
			VALUES (to_timestamp(%d), now(), %d, 's', 'p', 'capture', 'USD');`, second, amount)
	}
	total := func(since, until int64) (amount int64) {
		_, err := db.SumMovements(t.Context(), store.Span{Since: time.Unix(since, 0), Until: time.Unix(until, 0)}, nil, func(sum store.MovementSum) { amount += sum.Amount })
		Must(t, err)
		return amount
	}
	step := func() {
		_, err := db.StoreMovementSums(t.Context(), 2)
		Must(t, err)
	}
	stepUntil := func(stored int, want int64) {
		Eventually(t, "the movements are summed", func() bool {
			step()
			Equal(t, "the total meanwhile", total(0, 1800), want)
			return Count(t, url, "movement_sums, generate_series(1, count)") == stored
		})
	}

	slow, err := Connect(t, url).Begin(t.Context())
	Must(t, err)
	_, err = slow.Exec(t.Context(), `SELECT pg_current_xact_id();`+book(10, 1))
	Must(t, err)
	Exec(t, url, book(20, 10)+book(900, 100)+book(1799, 1000)+book(1800, 10_000))
	for range 4 {
		step()
	}
	Equal(t, "sums while an earlier id is not committed", Count(t, url, "movement_sums"), 0)
	Equal(t, "the total before the commit", total(0, 1800), 1110)
	Must(t, slow.Commit(t.Context()))
	stepUntil(5, 1111)

	Exec(t, url, book(30, -1))
	Equal(t, "with a movement that is booked in the past", total(0, 900), 10)
	Exec(t, url, `UPDATE movements_summed SET (seen_by, epoch) = ('9000000000', 'that of a dump')`)
	stepUntil(6, 1110)
	Equal(t, "a period that splits two quarters", total(15, 901), 109)
}
