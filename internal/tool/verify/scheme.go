package verify

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/pkg/signature"
)

// Each guess at a timestamp costs a pass over the body.
const maxGuesses = 8

// wrongSetting tries the mistakes that the provider's adapter knows of.
func (d diagnosis) wrongSetting() (Verdict, bool) {
	if d.to.Mistakes == nil {
		return Verdict{}, false
	}
	for _, mistake := range d.to.Mistakes(d.Request) {
		for _, secret := range d.secrets {
			if d.accepts(mistake.NewVerifier, secret.value, d.Body) {
				return Verdict{Cause: WrongSetting, Secret: secret.Env, Detail: mistake.Detail, Fix: mistake.Fix}, true
			}
		}
	}
	return Verdict{}, false
}

// otherScheme looks in every header for a plain HMAC, and gives the settings that would accept it.
func (d diagnosis) otherScheme() (Verdict, bool) {
	names := slices.Sorted(maps.Keys(d.Header))
	schemes := []signature.HMAC{{BodyOnly: true}, {BodyOnly: true, Base64: true}}
	for _, name := range names {
		if _, err := strconv.ParseInt(d.Header.Get(name), 10, 64); err == nil && len(schemes) < 2*maxGuesses {
			schemes = append(schemes, signature.HMAC{TimestampHeader: name}, signature.HMAC{TimestampHeader: name, Base64: true})
		}
	}
	for _, secret := range d.secrets {
		for _, scheme := range schemes {
			seconds, _ := strconv.ParseInt(d.Header.Get(scheme.TimestampHeader), 10, 64) // unused if there is none
			signed, err := signature.Sign(scheme, secret.value, signature.Message{Time: time.Unix(seconds, 0), Body: d.Body})
			if err != nil {
				continue
			}
			mac := signed.Get(scheme.Headers()[0])
			for _, name := range names {
				value := d.Header.Get(name)
				at := len(value) - len(mac)
				if at < 0 || !strings.EqualFold(value[at:], mac) {
					continue
				}
				scheme.SignatureHeader, scheme.Prefix = name, value[:at]
				return Verdict{Cause: OtherScheme, Secret: secret.Env,
					Detail: fmt.Sprintf("%s holds an HMAC under %s, but not in the way that the endpoint expects.", name, secret.Env),
					Fix:    "These settings accept it: " + settingsOf(scheme)}, true
			}
		}
	}
	return Verdict{}, false
}

func settingsOf(scheme signature.HMAC) string {
	keys := []string{"provider: hmac", "signature_header: " + scheme.SignatureHeader}
	if scheme.Prefix != "" {
		keys = append(keys, "signature_prefix: "+strconv.Quote(scheme.Prefix))
	}
	if scheme.Base64 {
		keys = append(keys, "encoding: base64")
	} else {
		keys = append(keys, "encoding: hex")
	}
	if scheme.BodyOnly {
		keys = append(keys, "body_only: true")
	} else {
		keys = append(keys, "timestamp_header: "+scheme.TimestampHeader)
	}
	return "{" + strings.Join(keys, ", ") + "}"
}
