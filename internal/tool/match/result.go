package match

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider"
)

// maxDifferences bounds the memory that the report of another account takes.
const maxDifferences = 100_000

// The problems.
const (
	MissingHere  = "missing_here"
	MissingThere = "missing_there"
	OtherAmount  = "amount"
)

// A Result is what came of a report. Its amounts are in minor units.
type Result struct {
	Report string `json:"report"`
	Period Period `json:"period"`
	Rows   int    `json:"rows"`

	Matched int `json:"matched"` // rows
	// NotCompared counts the matched rows whose amount is converted or left out, so that only their payment and kind were compared.
	NotCompared   int `json:"not_compared"`
	OutsidePeriod int `json:"outside_period"` // rows
	// Undecided holds the payments that differ in a way which the report before or after may explain.
	Undecided []string `json:"undecided"`

	Differences     []Difference `json:"differences"`
	MoreDifferences int          `json:"more_differences"` // that are not listed

	Fees    []Sum       `json:"fees"`    // above 0 if charged
	Payouts []Sum       `json:"payouts"` // above 0 if paid to the shop's bank
	Others  []OtherRows `json:"other_rows"`
}

// A Sum is an amount in one currency.
type Sum struct {
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// A Difference is where the two sides disagree on one kind of a payment's movements.
type Difference struct {
	PaymentID string    `json:"payment_id"`
	Problem   string    `json:"problem"`
	Kind      string    `json:"kind"`
	OrderID   string    `json:"order_id,omitempty"`
	Line      int       `json:"line,omitempty"` // of the first row
	At        time.Time `json:"at"`
	// There and Here are the sums of the rows and of the movements that found no partner.
	There *Sum `json:"there"`
	Here  *Sum `json:"here"`
}

// OtherRows are the rows of one type and currency that are neither movements, fees nor payouts.
type OtherRows struct {
	Type  string `json:"type"`
	Known bool   `json:"known"`
	Rows  int    `json:"rows"`
	Net   Sum    `json:"net"`
}

func (r *Result) add(paymentID string, v verdict) {
	r.Matched, r.NotCompared = r.Matched+v.matched, r.NotCompared+v.notCompared
	if v.undecided && len(r.Undecided) < maxDifferences {
		r.Undecided = append(r.Undecided, paymentID)
	}
	listed := min(len(v.differences), maxDifferences-len(r.Differences))
	r.Differences, r.MoreDifferences = append(r.Differences, v.differences[:listed]...), r.MoreDifferences+len(v.differences)-listed
}

// maxOtherTypes bounds what a file whose type column holds something else can take. Further types are counted together.
const maxOtherTypes = 1000

// sumsApart adds up what no movement shows. Its amounts are in millionths until the end.
type sumsApart struct {
	fees, payouts map[string]int64
	others        map[OtherRows]*OtherRows
}

func newSumsApart() sumsApart {
	return sumsApart{map[string]int64{}, map[string]int64{}, map[OtherRows]*OtherRows{}}
}

func (s sumsApart) add(row provider.ReportRow) {
	switch row.Class {
	case provider.RowMovement:
	case provider.RowFee:
		s.fees[row.Net.Currency] -= row.Net.Millionths
		return
	case provider.RowPayout:
		s.payouts[row.Net.Currency] -= row.Net.Millionths
		for _, fee := range row.Fees { // it never reaches the bank
			s.payouts[fee.Currency] -= fee.Millionths
		}
	default:
		key := OtherRows{Type: row.Type, Known: row.Class == provider.RowOther, Net: Sum{Currency: row.Net.Currency}}
		if s.others[key] == nil && len(s.others) >= maxOtherTypes {
			key.Type = "(further types)"
		}
		if s.others[key] == nil {
			s.others[key] = new(key)
		}
		s.others[key].Rows++
		s.others[key].Net.Amount += row.Net.Millionths
	}
	for _, fee := range row.Fees {
		s.fees[fee.Currency] += fee.Millionths
	}
}

func (s sumsApart) fill(r *Result) {
	list := func(sums map[string]int64) []Sum {
		all := []Sum{}
		for _, currency := range slices.Sorted(maps.Keys(sums)) {
			if sums[currency] != 0 {
				all = append(all, rounded(sums[currency], currency))
			}
		}
		return all
	}
	r.Fees, r.Payouts, r.Others = list(s.fees), list(s.payouts), []OtherRows{}
	for _, rows := range s.others {
		rows.Net = rounded(rows.Net.Amount, rows.Net.Currency)
		r.Others = append(r.Others, *rows)
	}
	slices.SortFunc(r.Others, func(a, b OtherRows) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Net.Currency, b.Net.Currency))
	})
}

func rounded(millionths int64, currency string) Sum {
	step := int64(math.Pow10(provider.DecimalPlaces - money.Exponent(currency)))
	return Sum{(millionths + int64(cmp.Compare(millionths, 0))*(step/2)) / step, currency}
}
