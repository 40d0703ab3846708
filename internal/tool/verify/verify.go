// Package verify tells an operator why ingest refuses a request. It asks the endpoint's own verifier, and when
// that says no, changes one thing at a time until it says yes. So it names a cause only where a signature proves
// it, and knows no provider. Its findings would coach a forger, and must never reach a sender.
package verify

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A Cause is why a request is refused.
type Cause string

// The causes. All but the last three are proved by a signature or a password that matches.
const (
	Clock         Cause = "clock"
	RetiredSecret Cause = "retired_secret"
	MangledSecret Cause = "mangled_secret"
	OtherEndpoint Cause = "other_endpoint"
	OtherScheme   Cause = "other_scheme"
	ChangedBody   Cause = "changed_body"
	Login         Cause = "login"
	WrongSecret   Cause = "wrong_secret"
	Missing       Cause = "missing"
	Malformed     Cause = "malformed"
)

// A Verdict is what ingest makes of a request's signature. It never holds a secret.
type Verdict struct {
	Valid  bool   `json:"valid"`
	Cause  Cause  `json:"cause,omitempty"`
	Secret string `json:"secret,omitempty"` // the variable whose value matches
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
	// Signed is the body that the signature covers, as far as that is known.
	Signed []byte `json:"-"`
}

// A Request is one that was saved.
type Request struct {
	Header http.Header // nil if none were saved
	Body   []byte
	At     time.Time // when it arrived
}

type inquiry struct {
	Request
	to        *endpoint.Endpoint
	endpoints endpoint.Set
	env       config.Env
	secrets   []candidate
}

// A candidate is a secret that may have signed the request.
type candidate struct {
	config.Secret
	value string
}

// Explain judges a request to one of the endpoints. An error means that its secrets cannot be used at all.
func Explain(endpoints endpoint.Set, name string, env config.Env, request Request) (Verdict, error) {
	q := inquiry{Request: request, to: endpoints[name], endpoints: endpoints, env: env}
	secrets, err := q.to.Secrets(env)
	if err != nil {
		return Verdict{}, err
	}
	verifier, err := q.to.Adapter.Verifier(secrets)
	if err != nil {
		return Verdict{}, fmt.Errorf("endpoint %s: %w", name, err)
	}
	q.secrets = q.candidates(q.to)

	var verdict Verdict
	switch refusal := verifier.Verify(q.Header, q.Body, q.At); {
	case refusal == nil:
		if verdict, err = q.login(); err != nil {
			return Verdict{}, err
		}
	case errors.Is(refusal, signature.ErrTimestamp):
		verdict = q.clock(verifier)
	default:
		verdict = q.search(refusal)
	}
	if verdict.Signed == nil {
		verdict.Signed = q.Body
	}
	return verdict, nil
}

// candidates returns an endpoint's secrets, without those that this environment lacks.
func (q inquiry) candidates(e *endpoint.Endpoint) (found []candidate) {
	for _, secret := range e.Adapter.Settings().Secrets {
		if value, err := q.env.Require(secret.Env); err == nil {
			found = append(found, candidate{secret, value})
		}
	}
	return found
}

// signs reports whether a secret signs a body in an endpoint's way, whatever the time.
func (q inquiry) signs(e *endpoint.Endpoint, secret string, body []byte) bool {
	verifier, err := e.Adapter.Verifier([]signature.Secret{{Value: secret}})
	if err == nil {
		err = verifier.Verify(q.Header, body, q.At)
	}
	return err == nil || errors.Is(err, signature.ErrTimestamp)
}

// signer returns which of the endpoint's own secrets signs a body.
func (q inquiry) signer(body []byte) (candidate, bool) {
	at := slices.IndexFunc(q.secrets, func(c candidate) bool { return q.signs(q.to, c.value, body) })
	if at < 0 {
		return candidate{}, false
	}
	return q.secrets[at], true
}

// login judges a request whose signature is good.
func (q inquiry) login() (Verdict, error) {
	signer, _ := q.signer(q.Body)
	verdict := Verdict{Valid: true, Secret: signer.Env, Detail: "It matches " + cmp.Or(signer.Env, "several secrets, each for some of its items") + "."}
	if q.to.Login == nil {
		return verdict, nil
	} else if q.Header == nil {
		verdict.Detail += " The endpoint's basic_auth is untried, since no headers were given."
		return verdict, nil
	}
	whole, err := q.to.Verifier(q.env)
	if err != nil {
		return Verdict{}, err
	}
	refusal := whole.Verify(q.Header, q.Body, q.At)
	if refusal == nil {
		return verdict, nil
	}
	verdict.Valid, verdict.Cause = false, Login
	verdict.Mend = "Give the provider's webhook the user name and a current password of the endpoint's basic_auth."
	if errors.Is(refusal, signature.ErrMissing) {
		verdict.Detail += " But the request has no Basic auth, which the endpoint requires."
		verdict.Mend += " If it has them, a proxy, or whatever saved the request, dropped the Authorization header."
	} else {
		verdict.Detail += " But its Basic auth is not the endpoint's."
	}
	return verdict, nil
}

// search tries the likely mistakes, and otherwise puts the verifier's refusal in words.
func (q inquiry) search(refusal error) Verdict {
	for _, try := range []func() (Verdict, bool){
		q.retiredSecret, q.changedBody, q.mangledSecret, q.otherEndpoint, q.otherUser, q.otherScheme,
	} {
		if verdict, proved := try(); proved {
			return verdict
		}
	}
	var names, absent []string
	webhook, isWebhook := q.to.Adapter.(provider.Webhook)
	if isWebhook {
		names = webhook.Headers()
		absent = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return q.Header.Get(name) != "" })
	}
	const passThrough = "Save all of the request's headers. If it had no more, see that no proxy drops them, and that the provider is set to sign."
	switch missing, malformed := errors.Is(refusal, signature.ErrMissing), errors.Is(refusal, signature.ErrMalformed); {
	case len(absent) > 0:
		return Verdict{Cause: Missing, Detail: "The request lacks " + strings.Join(absent, " and ") + ".", Mend: passThrough}
	case missing && isWebhook:
		return Verdict{Cause: Missing, Detail: "The body lacks a signature, which this provider puts there.", Mend: "Turn signing on for the webhook, at the provider."}
	case missing:
		return Verdict{Cause: Missing, Detail: "The request has no Authorization header with Basic auth.", Mend: passThrough}
	case malformed && len(names) > 0:
		return Verdict{Cause: Malformed, Detail: "The value of " + strings.Join(names, " or ") + " is not in this provider's form.",
			Mend: "See that it was saved whole, and that the endpoint's provider and signature settings are the sender's."}
	case malformed:
		return Verdict{Cause: Malformed, Detail: "This provider signs fields of the body, and one is absent, repeated or malformed, or names another account than the endpoint's.",
			Mend: "Save the body alone and as it was sent. Compare the ids in the endpoint's settings with the body's."}
	}
	variables := make([]string, len(q.secrets))
	for i, secret := range q.secrets {
		variables[i] = secret.Env
	}
	return Verdict{Cause: WrongSecret,
		Detail: "It does not match " + strings.Join(variables, " or ") + ", also with the usual changes to a body undone. " +
			"Either the sender has another secret, or what it signed was changed beyond repair.",
		Mend: "Copy the secret from the provider again. Each webhook URL, and each of test and live mode, mostly has its own."}
}
