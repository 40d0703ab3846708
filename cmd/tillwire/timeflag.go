package main

import (
	"errors"
	"time"

	"github.com/prometheus/common/model"
)

// A timeFlag is a flag's time: RFC 3339, a date in UTC, or an age such as 36h.
type timeFlag struct{ time.Time }

func (m *timeFlag) UnmarshalText(text []byte) error {
	if age, err := model.ParseDuration(string(text)); err == nil {
		m.Time = time.Now().Add(-time.Duration(age))
		return nil
	}
	for _, format := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(format, string(text)); err == nil {
			m.Time = at
			return nil
		}
	}
	return errors.New("takes a time such as 2027-01-31T09:00:00Z, a date such as 2027-01-31 (in UTC), or an age such as 36h")
}
