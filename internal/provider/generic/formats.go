package generic

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// The ways to write an amount and a time.
const (
	minorUnits config.Enum = "minor_units"
	decimal    config.Enum = "decimal"

	rfc3339          config.Enum = "rfc3339"
	unixSeconds      config.Enum = "unix_seconds"
	unixMilliseconds config.Enum = "unix_milliseconds"
)

var (
	unixUnits = map[config.Enum]string{unixSeconds: "s", unixMilliseconds: "ms"}
	unixTime  = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

// Seconds that are read as milliseconds come to less than this, and milliseconds read as seconds overflow.
const earliestUnixTime = 365 * 24 * time.Hour

func (m *mapping) readCount(holder jsonfield.Object, name string) int64 {
	if m.strict {
		return holder.Count(name)
	}
	count, err := strconv.ParseUint(holder.Scalar(name), 10, 63)
	if err != nil || count > payment.MaxAmount {
		holder.Fail(name, "is not an integer from 0 to 2^53-1")
	}
	return int64(count)
}

func (m *mapping) readAmount(holder jsonfield.Object, name, currency string) int64 {
	if m.amounts == minorUnits {
		return m.readCount(holder, name)
	}
	amount, err := money.Parse(holder.Scalar(name), currency)
	if err != nil {
		holder.Fail(name, err.Error())
	}
	return amount
}

func (m *mapping) writeAmount(holder provider.JSON, name string, amount int64, currency string) {
	decimals := money.Exponent(currency)
	digits := fmt.Sprintf("%0*d", decimals+1, amount)
	switch point := len(digits) - decimals; {
	case m.amounts == minorUnits:
		holder.Number(name, amount)
	case decimals == 0:
		holder.Text(name, digits)
	default:
		holder.Text(name, digits[:point]+"."+digits[point:])
	}
}

// readTime returns Unix microseconds, as facts hold them.
func (m *mapping) readTime(holder jsonfield.Object, name string) int64 {
	if m.times == rfc3339 {
		return holder.Time(name)
	}
	text := holder.Scalar(name)
	// Only digits reach the library, whose error quotes anything else at four times its size.
	sinceEpoch, err := time.ParseDuration(unixTime.FindString(text) + unixUnits[m.times])
	if err != nil || 0 < sinceEpoch && sinceEpoch < earliestUnixTime {
		holder.Fail(name, "is not a time in "+string(m.times))
	}
	return sinceEpoch.Microseconds()
}

func (m *mapping) writeTime(holder provider.JSON, name string, at time.Time) {
	switch m.times {
	case unixSeconds:
		holder.Number(name, at.Unix())
	case unixMilliseconds:
		holder.Number(name, at.UnixMilli())
	default:
		holder.Text(name, at.UTC().Format(time.RFC3339Nano))
	}
}
