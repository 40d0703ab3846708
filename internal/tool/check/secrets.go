package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/signature"
)

const (
	// Warn this long before an endpoint's last secret expires.
	expiryNotice = 30 * 24 * time.Hour
	// A shorter secret could be brute-forced from one captured request.
	minSecretBytes = 12
)

var (
	quoted = regexp.MustCompile(`^(".*"|'.*')$`)
	apiKey = regexp.MustCompile(`^(([srp]k|rzp)_(live|test)_|(live|test)_[A-Za-z0-9]{30}$|EAAA[\w-]{60}$)`)
)

func (c *checker) secrets() []Finding {
	r := newReport("secrets", "seal keys")
	_, err := record.KeyringFromEnv(c.Env)
	r.failed(err, "Give every service the same "+config.SealKeys+". For a new installation, make a key with: openssl rand -hex 32")
	findings := r.orOK("well formed")

	if c.Processor {
		r = newReport("secrets", "admin tokens")
		_, err := auth.Load(c.config, c.Env)
		r.failed(err, "Give each token a value of its own, such as one from: openssl rand -hex 32")
		findings = append(findings, r.orOK("well formed")...)
	}
	if c.Ingest && !c.configured() {
		return append(findings, newReport("secrets", "endpoints").skip("needs the config")...)
	}
	for _, name := range c.endpoints.Names() {
		if c.Ingest {
			findings = append(findings, c.endpointSecrets(c.endpoints[name])...)
		}
	}
	return findings
}

func (c *checker) endpointSecrets(e *endpoint.Endpoint) []Finding {
	r := newReport("secrets", e.Name)
	const rejected = "every request is rejected"
	named := e.Secrets
	for _, secret := range named {
		value := c.value(r, secret)
		if value == "" {
			continue
		}
		const fix = "Copy the webhook's own secret from the provider's dashboard again."
		_, err := e.NewVerifier([]signature.Secret{{Value: value}})
		if malformed, ok := errors.AsType[signature.SecretError](err); ok {
			err = malformed.Err
		}
		switch {
		case err != nil:
			r.problem(secret.Env+": "+err.Error(), fix)
		case apiKey.MatchString(value):
			r.problem(secret.Env+" holds an API key, with which no webhook is signed", fix)
		case len(value) < minSecretBytes && c.config.Live():
			r.warn(secret.Env+" is short enough to be guessed", "Change it at the provider to a long random one.")
		}
	}
	if e.Check != nil {
		r.addGaps(e.Check())
	}
	checkExpiry(r, "secret", "the provider's current secret", rejected, named)
	if e.BasicAuth != nil {
		for _, password := range e.BasicAuth.Passwords {
			c.value(r, password)
		}
		checkExpiry(r, "password", "the provider's current password", rejected, e.BasicAuth.Passwords)
	}
	return r.orOK("set and well formed; `tillwire verify` tries them on a real request")
}

// value returns a secret, or nothing if it cannot be used.
func (c *checker) value(r *report, secret config.Secret) string {
	value, err := c.Env.Require(secret.Env)
	if r.failed(err, fmt.Sprintf("Set %s, or %s to a file that holds the value.", secret.Env, secret.Env+config.FileSuffix)) {
		return ""
	}
	if quoted.MatchString(value) {
		r.warn(secret.Env+" begins and ends with a quotation mark", "Take them off. Some readers of env files, Docker's among them, keep them in the value.")
	}
	return value
}

func checkExpiry(r *report, kind, replacement, outcome string, secrets []config.Secret) {
	if len(secrets) == 0 {
		return
	}
	goodAt := func(at time.Time) func(config.Secret) bool {
		return func(secret config.Secret) bool { return secret.NotAfter.IsZero() || secret.NotAfter.After(at) }
	}
	now, fix := time.Now(), "Add "+replacement+" to the list, with no not_after."
	if !slices.ContainsFunc(secrets, goodAt(now)) {
		r.problem(fmt.Sprintf("every %s is past its not_after, so %s", kind, outcome), fix)
		return
	}
	if !slices.ContainsFunc(secrets, goodAt(now.Add(expiryNotice))) {
		r.warn(fmt.Sprintf("every %s expires within 30 days, and then %s", kind, outcome), fix)
	}
	for _, secret := range secrets {
		if !goodAt(now)(secret) {
			r.warn(secret.Env+" is past its not_after", "Take it out of the config, and then out of the environment.")
		}
	}
}
