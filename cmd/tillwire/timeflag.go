package main

import (
	"errors"
	"time"

	"github.com/prometheus/common/model"

	"github.com/tillwire/tillwire/internal/admin/report"
)

// A timeFlag is a flag's time: RFC 3339, a date in UTC, or an age such as 36h.
type timeFlag struct {
	time.Time
	isDate bool
}

func (m *timeFlag) UnmarshalText(text []byte) error {
	if age, err := model.ParseDuration(string(text)); err == nil {
		m.Time = time.Now().Add(-time.Duration(age))
		return nil
	}
	for _, format := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(format, string(text)); err == nil {
			m.Time, m.isDate = at, format == time.DateOnly
			return nil
		}
	}
	return errors.New("takes a time such as 2027-01-31T09:00:00Z, a date such as 2027-01-31 (in UTC), or an age such as 36h")
}

// in returns the time, with a date taken as its start in a zone.
func (m *timeFlag) in(zone *time.Location) time.Time {
	if !m.isDate {
		return m.Time
	}
	return report.StartOfDay(m.Year(), m.Month(), m.Day(), zone)
}

// An instantFlag is a time for which a date or an age would be too inexact.
type instantFlag struct{ time.Time }

func (i *instantFlag) UnmarshalText(text []byte) error {
	if i.Time.UnmarshalText(text) != nil {
		return errors.New("takes an exact time with its zone, such as 2027-01-31T09:00:00Z")
	}
	return nil
}

// A zoneFlag is an IANA time zone.
type zoneFlag struct{ *time.Location }

func (z *zoneFlag) UnmarshalText(text []byte) (err error) {
	if z.Location, err = report.LoadZone(string(text)); err != nil {
		return errors.New("takes an IANA time zone, such as Europe/Berlin or UTC")
	}
	return nil
}
