package store_test

import (
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAPartIsFoundUnderThePaymentThatItsAliasJoins(t *testing.T) {
	db, _ := storetest.New(t)
	owners := func(id string) (ids string) {
		found, err := db.FindParts(t.Context(), id, 10)
		Must(t, err)
		for _, p := range found {
			ids += p.Key.ID
		}
		return ids
	}
	report(t, db, "ch_1", payment.Refund("re_1 {a,b}", payment.StageSucceeded, price, 0, 2))
	Equal(t, "before", owners("RE_1 {A,B}"), "ch_1")
	report(t, db, "pi_1", captured, payment.Alias("ch_1"), payment.Capture("ch_1", payment.StageSucceeded, price, 1))
	Equal(t, "after", owners("re_1 {a,b}"), "pi_1")
	Equal(t, "an id that the primary key has", owners("ch_1"), "")
}
