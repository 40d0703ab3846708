package delivery

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/tillwire/tillwire/pkg/signature"
)

const (
	maxExcerptBytes = 200
	maxRetryAfter   = 24 * time.Hour
	redacted        = "…"
)

// An answer is the outcome of one attempt.
type answer struct {
	status     int    // 0 if there was no HTTP answer
	text       string // of a failure: the start of the body, or the error
	retryAfter time.Duration
}

func (a answer) delivered() bool { return a.status >= 200 && a.status <= 299 }

// unavailable reports whether a failure speaks of the destination rather than of the event.
func (a answer) unavailable() bool {
	return slices.Contains([]int{
		0, http.StatusGone, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, a.status)
}

// retryIn returns the wait after so many failed attempts. With its jitter, each is below twice the one before.
func (a answer) retryIn(attempts int) time.Duration {
	const attemptsToMaximum = 15
	waits := backoff.ExponentialBackOff{InitialInterval: 2 * time.Second, Multiplier: 1.5, RandomizationFactor: 0.1, MaxInterval: 5 * time.Minute}
	var wait time.Duration
	for range min(attempts, attemptsToMaximum) {
		wait = waits.NextBackOff()
	}
	return max(wait, a.retryAfter)
}

// parseRetryAfter reads seconds or a date, and returns 0 for anything else.
func parseRetryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(max(at.Sub(now), 0), maxRetryAfter)
	}
	return 0
}

// newRedactor hides what a receiver's error page may repeat: the secrets, and the parts of the URL that may be one.
func newRedactor(target *url.URL, secrets []signature.Secret) *strings.Replacer {
	const shortestCredential = 8
	hidden := strings.FieldsFunc(target.Path+"/"+target.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	for _, values := range target.Query() {
		hidden = append(hidden, values...)
	}
	for _, secret := range secrets {
		hidden = append(hidden, strings.TrimPrefix(secret.Value, "whsec_"))
	}
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may begin with another
	var pairs []string
	for _, text := range hidden {
		if len(text) >= shortestCredential {
			pairs = append(pairs, text, redacted)
		}
	}
	return strings.NewReplacer(pairs...)
}

// excerpt makes a receiver's text fit to store and to show: one short line of printable UTF-8.
func (s *Sender) excerpt(text string) string {
	line := strings.Join(strings.FieldsFunc(s.redactor.Replace(text), func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " ")
	return strings.ToValidUTF8(line[:min(len(line), maxExcerptBytes)], "")
}
