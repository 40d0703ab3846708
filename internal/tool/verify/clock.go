package verify

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/tillwire/tillwire/internal/provider"
)

var unixTime = regexp.MustCompile(`\b\d{1,14}\b`)

// As seconds, a larger time is past the year 5000.
const leastMilliseconds = 1e11

// clock explains a good signature whose time is out of tolerance.
func (q inquiry) clock(verifier provider.Verifier) Verdict {
	signer, _ := q.signer(q.Body)
	verdict := Verdict{
		Cause: Clock, Secret: signer.Env,
		Detail: fmt.Sprintf("It matches %s, but its time is further from %s than the endpoint's tolerance.", signer.Env, stamp(q.At)),
		Mend: "A saved request ages: pass --at with the time at which it arrived. If it was refused then too, set the clocks " +
			"of ingest and of the sender by NTP, and look for a queue on the way, or for retries that are not signed anew.",
	}
	seconds, found := q.signedTime(verifier)
	if !found {
		return verdict
	}
	if seconds >= leastMilliseconds {
		verdict.Detail = fmt.Sprintf("It matches %s, but its time is in milliseconds.", signer.Env)
		verdict.Mend = "Have the sender sign Unix seconds."
		return verdict
	}
	signed, side := time.Unix(seconds, 0), "before"
	if signed.After(q.At) {
		side = "after"
	}
	verdict.Detail = fmt.Sprintf("It matches %s, but was signed at %s. That is %s %s %s, and beyond the endpoint's tolerance.",
		signer.Env, stamp(signed), model.Duration(q.At.Sub(signed).Abs().Truncate(time.Second)), side, stamp(q.At))
	return verdict
}

// signedTime finds the number in the signature's headers at which, as a time, the request would have passed.
func (q inquiry) signedTime(verifier provider.Verifier) (seconds int64, found bool) {
	webhook, ok := q.to.Adapter.(provider.Webhook)
	if !ok {
		return 0, false
	}
	for _, name := range webhook.Headers() {
		for _, digits := range unixTime.FindAllString(q.Header.Get(name), maxGuesses) {
			seconds, _ := strconv.ParseInt(digits, 10, 64) // the pattern admits only what fits
			if verifier.Verify(q.Header, q.Body, time.Unix(seconds, 0)) == nil {
				return seconds, true
			}
		}
	}
	return 0, false
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
