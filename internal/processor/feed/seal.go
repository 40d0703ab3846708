package feed

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka/record"
)

// A Verdict is what its seal says about passing a status event on, by the feed or by delivery.
type Verdict int

// The verdicts.
const (
	// Sound means a good seal, or none on an event that does not ship, as the first release published them.
	Sound Verdict = iota
	// UnknownKey means a seal that cannot be checked. The event passes, or a rotation of the keys would lose it.
	UnknownKey
	// Refused means a wrong seal, or none on an event that ships. It must not pass even without ship: a receiver would
	// then take the real event with that id for a repeat.
	Refused
)

// CheckSeal judges a record of the status topic, whose event ships or not.
func CheckSeal(keys *record.Keyring, sealed *kgo.Record, ships bool) Verdict {
	if keys.OpenStatus(sealed) != nil {
		return Sound
	}
	var keyID, seal []byte
	for _, header := range sealed.Headers {
		switch header.Key {
		case "tillwire-key":
			keyID = header.Value
		case "tillwire-seal":
			seal = header.Value
		}
	}
	switch {
	case len(seal) == 0 && !ships:
		return Sound
	case len(seal) > 0 && len(keyID) > 0 && !slices.Contains(keys.IDs(), string(keyID)):
		return UnknownKey
	default:
		return Refused
	}
}
