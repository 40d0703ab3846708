package money

import "math"

// An Amount is a number of minor units with their currency.
type Amount struct {
	Units    int64
	Currency string
}

// Add sums amounts that are not negative. It stops at the largest int64, where plain addition would overflow.
func Add(a, b int64) int64 {
	if a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
