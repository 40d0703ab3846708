package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Scope is something that a token may do.
type Scope = Enum

// The scopes. Each includes ScopeRead, since the response to a change shows the order.
const (
	ScopeRead     Scope = "read"
	ScopeRegister Scope = "register" // what a shop's backend does
	ScopeOperate  Scope = "operate"  // what a person decides
)

// Scopes lists every scope.
var Scopes = []Scope{ScopeRead, ScopeRegister, ScopeOperate}

// AdminTokenName is the name under which [AdminToken] acts.
const AdminTokenName = "admin"

// Tokens holds the admin port's named tokens, by name.
type Tokens map[string]Token

// A Token is one entry under "tokens". Any of its secrets is accepted, which allows rotation.
type Token struct {
	Scopes  []Scope  `yaml:"scopes"`
	Secrets []Secret `yaml:"secrets"`
}

func (t Tokens) validate(root Section) error {
	var problems []error
	for _, tokenName := range slices.Sorted(maps.Keys(t)) {
		token, key := t[tokenName], "tokens."+tokenName
		unknown := slices.ContainsFunc(token.Scopes, func(scope Scope) bool { return !slices.Contains(Scopes, scope) })
		problems = append(problems,
			root.Require("tokens", name.MatchString(tokenName), fmt.Sprintf("has %q, but a name %s", tokenName, nameRule)),
			root.Require(key, tokenName != AdminTokenName, "is the name of "+AdminToken+"; choose another"),
			root.Require(key+".scopes", len(token.Scopes) > 0 && !unknown, "must list one or more of read, register and operate"),
			root.Require(key+".secrets", len(token.Secrets) > 0, "must list at least one, as in: secrets: [{env: MY_TOKEN}]"),
		)
		for i, secret := range token.Secrets {
			problems = append(problems, root.RequireVariable(fmt.Sprintf("%s.secrets[%d].env", key, i), secret.Env))
		}
	}
	return errors.Join(problems...)
}
