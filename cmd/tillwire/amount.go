package main

import (
	"errors"
	"strconv"
)

// minorUnits is an amount as an argument. People first type it with a decimal point.
type minorUnits int64

func (m *minorUnits) UnmarshalText(text []byte) error {
	units, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return errors.New("takes a whole number of minor units, such as 5000 for 50.00 USD")
	}
	*m = minorUnits(units)
	return nil
}
