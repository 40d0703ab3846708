package verify

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
)

func (q inquiry) retiredSecret() (Verdict, bool) {
	signer, found := q.signer(q.Body)
	return Verdict{Cause: RetiredSecret, Secret: signer.Env,
		Detail: fmt.Sprintf("It matches %s, whose not_after passed at %s.", signer.Env, stamp(signer.NotAfter.Time)),
		Mend:   "The sender still uses the old secret. Move not_after on until it has changed over."}, found
}

// manglings are the ways in which two sides come to read one secret differently.
var manglings = []struct {
	how, mend string
	apply     func(string) string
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

func (q inquiry) mangledSecret() (Verdict, bool) {
	for _, secret := range q.secrets {
		for _, m := range manglings {
			if value := m.apply(secret.value); value != "" && q.signs(q.to, value, q.Body) {
				return Verdict{Cause: MangledSecret, Secret: secret.Env, Detail: fmt.Sprintf("It matches %s %s.", secret.Env, m.how), Mend: m.mend}, true
			}
		}
	}
	return Verdict{}, false
}

func (q inquiry) otherEndpoint() (Verdict, bool) {
	for _, name := range q.endpoints.Names() {
		other := q.endpoints[name]
		for _, secret := range q.candidates(other) {
			if q.signs(other, secret.value, q.Body) || q.signs(q.to, secret.value, q.Body) {
				return Verdict{Cause: OtherEndpoint, Secret: secret.Env,
					Detail: fmt.Sprintf("It matches %s, which is a secret of the endpoint %s.", secret.Env, name),
					Mend:   fmt.Sprintf("Have the provider call /webhooks/%s, or see whether the two endpoints' secrets are swapped.", name)}, true
			}
		}
	}
	return Verdict{}, false
}

// otherUser is for a provider whose secret is the password of Basic auth.
func (q inquiry) otherUser() (Verdict, bool) {
	_, password, _ := (&http.Request{Header: q.Header}).BasicAuth()
	_, asks := q.to.Adapter.(provider.Dialogue)
	for _, secret := range q.secrets {
		if asks && password == secret.value {
			return Verdict{Cause: Login, Secret: secret.Env,
				Detail: "Its password is " + secret.Env + ", but its user name is not the endpoint's.",
				Mend:   "Set the endpoint's login to the name that the provider sends."}, true
		}
	}
	return Verdict{}, false
}
