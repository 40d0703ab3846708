package verify

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
)

func (d diagnosis) retiredSecret() (Verdict, bool) {
	signer, found := d.signer(d.Body)
	return Verdict{Cause: RetiredSecret, Secret: signer.Env,
		Detail: fmt.Sprintf("It matches %s, whose not_after passed at %s.", signer.Env, stamp(signer.NotAfter.Time)),
		Fix:    "The sender still uses the old secret. Move not_after on until it has changed over."}, found
}

// manglings are the ways in which two sides come to read one secret differently.
var manglings = []struct {
	how, fix string
	apply    func(string) string
}{
	{"without the quotation marks around it", "Take them out of the variable.", func(s string) string { return strings.Trim(s, `"'`) }},
	{"with a line end after it", "Take the line end off the sender's copy.", func(s string) string { return s + "\n" }},
	{"with a line end after it", "Take the line end off the sender's copy.", func(s string) string { return s + "\r\n" }},
	{"with whsec_ before it", "The prefix is part of the secret: put it in the variable.", func(s string) string { return "whsec_" + s }},
	{"without its whsec_", "Take the prefix out of the variable.", func(s string) string { return strings.TrimPrefix(s, "whsec_") }},
	{"decoded from base64", sameKey, func(s string) string {
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(s, "whsec_")) // what is left of another text signs nothing
		return string(key)
	}},
	{"decoded from hex", sameKey, func(s string) string {
		key, _ := hex.DecodeString(s)
		return string(key)
	}},
	{"as text, where it should be decoded from base64", sameKey, func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	{"as text, where it should be decoded from hex", sameKey, func(s string) string { return hex.EncodeToString([]byte(s)) }},
}

const sameKey = "Have the sender take the secret as the provider's page in docs/guides/providers says."

func (d diagnosis) mangledSecret() (Verdict, bool) {
	for _, secret := range d.secrets {
		for _, m := range manglings {
			if value := m.apply(secret.value); value != "" && d.signs(d.to, value, d.Body) {
				return Verdict{Cause: MangledSecret, Secret: secret.Env, Detail: fmt.Sprintf("It matches %s %s.", secret.Env, m.how), Fix: m.fix}, true
			}
		}
	}
	return Verdict{}, false
}

func (d diagnosis) otherEndpoint() (Verdict, bool) {
	for _, name := range d.endpoints.Names() {
		other := d.endpoints[name]
		for _, secret := range d.candidates(other) {
			if d.signs(other, secret.value, d.Body) || d.signs(d.to, secret.value, d.Body) {
				return Verdict{Cause: OtherEndpoint, Secret: secret.Env,
					Detail: fmt.Sprintf("It matches %s of the endpoint %s.", cmp.Or(secret.Env, "the settings"), name),
					Fix:    fmt.Sprintf("Have the provider call /webhooks/%s, or see whether the two endpoints' secrets are swapped.", name)}, true
			}
		}
	}
	return Verdict{}, false
}

// otherUser is for a provider whose secret is the password of Basic auth.
func (d diagnosis) otherUser() (Verdict, bool) {
	_, password, _ := (&http.Request{Header: d.Header}).BasicAuth()
	for _, secret := range d.secrets {
		if d.to.Sync != nil && password == secret.value {
			return Verdict{Cause: Login, Secret: secret.Env,
				Detail: "Its password is " + secret.Env + ", but its user name is not the endpoint's.",
				Fix:    "Set the endpoint's login to the name that the provider sends."}, true
		}
	}
	return Verdict{}, false
}
