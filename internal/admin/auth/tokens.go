// Package auth authenticates callers of the admin port, and gives their scopes.
package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/config"
)

const minTokenLength = 16

// A Caller is the holder of a token. The zero Caller may do nothing.
type Caller struct {
	Name   string
	Scopes []config.Scope
}

// HasScope reports whether the caller has a scope.
func (c Caller) HasScope(scope config.Scope) bool {
	return slices.Contains(c.Scopes, scope) || scope == config.ScopeRead && len(c.Scopes) > 0
}

type secret struct {
	caller   Caller
	variable string
	digest   [sha256.Size]byte // digests are compared, so that timing does not leak the secret's length
	notAfter time.Time
}

func (s secret) unexpired() bool { return s.notAfter.IsZero() || !time.Now().After(s.notAfter) }

// Tokens holds the secrets of all tokens that the admin port accepts.
type Tokens struct{ secrets []secret }

// Load reads the admin token and the config's named tokens from the environment.
func Load(cfg *config.Config, env config.Env) (*Tokens, error) {
	t := &Tokens{}
	problems := []error{t.add(Caller{config.AdminTokenName, config.Scopes}, config.Secret{Env: config.AdminToken}, env)}
	for _, name := range slices.Sorted(maps.Keys(cfg.Tokens)) {
		for _, named := range cfg.Tokens[name].Secrets {
			if err := t.add(Caller{name, cfg.Tokens[name].Scopes}, named, env); err != nil {
				problems = append(problems, fmt.Errorf("token %s: %w", name, err))
			}
		}
	}
	return t, errors.Join(problems...)
}

func (t *Tokens) add(caller Caller, named config.Secret, env config.Env) error {
	value, err := env.Require(named.Env)
	if err != nil {
		return err
	}
	if len(value) < minTokenLength {
		return fmt.Errorf("%s is shorter than %d characters; make one with: openssl rand -hex 32", named.Env, minTokenLength)
	}
	added := secret{caller, named.Env, sha256.Sum256([]byte(value)), named.NotAfter.Time}
	for _, other := range t.secrets {
		if other.digest == added.digest && other.caller.Name != caller.Name {
			return fmt.Errorf("%s holds the same value as %s of token %s; give each token its own", named.Env, other.variable, other.caller.Name)
		}
	}
	t.secrets = append(t.secrets, added)
	return nil
}

// Identify returns the caller that a token belongs to, and whether the token is valid.
func (t *Tokens) Identify(token string) (Caller, bool) {
	found, ok := t.find(token)
	return found.caller, ok
}

func (t *Tokens) find(token string) (secret, bool) {
	digest := sha256.Sum256([]byte(token))
	for _, s := range t.secrets {
		if subtle.ConstantTimeCompare(digest[:], s.digest[:]) == 1 && s.unexpired() {
			return s, true
		}
	}
	return secret{}, false
}
