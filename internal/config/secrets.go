package config

import (
	"regexp"
	"strings"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	prefixedKey  = regexp.MustCompile(`\b(whsec|whsk|sk|rk)_[\w+/=]+`)
	longRun      = regexp.MustCompile(`[A-Za-z0-9+/]{24,}=*`)
)

// RequireVariable checks that a key holds the name of a variable. It does not quote the value, which may
// be a secret pasted by mistake, and would be printed later as the name of a variable that is not set.
func (s Section) RequireVariable(key, value string) error {
	ok := variableName.MatchString(value) && redactSecrets(value) == value
	return s.Require(key, ok, "must be the name of an environment variable, not the secret itself")
}

// redactSecrets replaces what looks like a provider's key, or like random hex or base64.
func redactSecrets(text string) string {
	return longRun.ReplaceAllStringFunc(prefixedKey.ReplaceAllString(text, "…"), func(run string) string {
		if strings.ContainsAny(run, "0123456789") {
			return "…"
		}
		return run
	})
}
