package main

import (
	"testing"
	"time"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestADayWithoutAMidnightBeginsWithItsFirstHour(t *testing.T) {
	var zone zoneFlag
	var date timeFlag
	Must(t, zone.UnmarshalText([]byte("America/Santiago")))
	Must(t, date.UnmarshalText([]byte("2023-09-03")))
	Equal(t, "its start", date.in(zone.Location).Format(time.RFC3339), "2023-09-03T01:00:00-03:00")
}
