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
func (d diagnosis) clock(verify provider.Verifier) Verdict {
	signer, _ := d.signer(d.Body)
	verdict := Verdict{
		Cause: Clock, Secret: signer.Env,
		Detail: fmt.Sprintf("It matches %s, but its time is further from %s than the endpoint's tolerance.", signer.Env, stamp(d.ReceivedAt)),
		Fix: "A saved request ages: pass --at with the time at which it arrived. If it was rejected then too, set the clocks " +
			"of ingest and of the sender by NTP, and look for a queue on the way, or for retries that are not signed anew.",
	}
	seconds, found := d.signedTime(verify)
	if !found {
		return verdict
	}
	if seconds >= leastMilliseconds {
		verdict.Detail = fmt.Sprintf("It matches %s, but its time is in milliseconds.", signer.Env)
		verdict.Fix = "Have the sender sign Unix seconds."
		return verdict
	}
	signed, side := time.Unix(seconds, 0), "before"
	if signed.After(d.ReceivedAt) {
		side = "after"
	}
	verdict.Detail = fmt.Sprintf("It matches %s, but was signed at %s. That is %s %s %s, and beyond the endpoint's tolerance.",
		signer.Env, stamp(signed), model.Duration(d.ReceivedAt.Sub(signed).Abs().Truncate(time.Second)), side, stamp(d.ReceivedAt))
	return verdict
}

// signedTime finds the number in the signature's headers at which, as a time, the request would have passed.
func (d diagnosis) signedTime(verify provider.Verifier) (seconds int64, found bool) {
	if d.to.Webhook == nil {
		return 0, false
	}
	request := d.Request
	for _, name := range d.to.Webhook.Headers {
		for _, digits := range unixTime.FindAllString(d.Header.Get(name), maxGuesses) {
			seconds, _ := strconv.ParseInt(digits, 10, 64) // the pattern admits only what fits
			request.ReceivedAt = time.Unix(seconds, 0)
			if verify(d.ctx, request) == nil {
				return seconds, true
			}
		}
	}
	return 0, false
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
