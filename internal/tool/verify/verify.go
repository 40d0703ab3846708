// Package verify tells an operator why ingest rejects a request. It runs the endpoint's own verifier, and when
// that says no, changes one thing at a time until it says yes. So it names a cause only where a signature proves
// it, and knows no provider. Its findings would help a forger, and must never reach a sender.
package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A Cause is why a request is rejected.
type Cause string

// The causes. All but the last three are proved by a signature or a password that matches.
const (
	Clock         Cause = "clock"
	RetiredSecret Cause = "retired_secret"
	MangledSecret Cause = "mangled_secret"
	OtherEndpoint Cause = "other_endpoint"
	OtherScheme   Cause = "other_scheme"
	WrongSetting  Cause = "wrong_setting"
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
	Fix    string `json:"mend,omitempty"`
	// Signed is the body that the signature covers, as far as that is known.
	Signed []byte `json:"-"`
}

type diagnosis struct {
	provider.Request // its Header is nil if none were saved
	ctx              context.Context
	to               *endpoint.Endpoint
	endpoints        endpoint.Set
	env              config.Env
	secrets          []candidate
}

// A candidate is a secret that may have signed the request. An endpoint that needs none has the zero candidate.
type candidate struct {
	config.Secret
	value string
}

// Explain judges a request to one of the endpoints. An error means that it cannot be verified at all.
func Explain(ctx context.Context, endpoints endpoint.Set, name string, env config.Env, request provider.Request) (Verdict, error) {
	d := diagnosis{Request: request, ctx: ctx, to: endpoints[name], endpoints: endpoints, env: env}
	verify, err := d.to.SignatureVerifier(env)
	if err != nil {
		return Verdict{}, err
	}
	d.secrets = d.candidates(d.to)

	var verdict Verdict
	switch rejection := verify(ctx, request); {
	case rejection == nil:
		if verdict, err = d.login(); err != nil {
			return Verdict{}, err
		}
	case errors.Is(rejection, provider.ErrUnavailable):
		return Verdict{}, rejection
	case errors.Is(rejection, signature.ErrTimestamp):
		verdict = d.clock(verify)
	default:
		verdict = d.search(rejection)
	}
	if verdict.Signed == nil {
		verdict.Signed = d.Body
	}
	return verdict, nil
}

// candidates returns an endpoint's secrets, without those that this environment lacks.
func (d diagnosis) candidates(e *endpoint.Endpoint) (found []candidate) {
	if len(e.Secrets) == 0 {
		return []candidate{{}}
	}
	for _, secret := range e.Secrets {
		if value, err := d.env.Require(secret.Env); err == nil {
			found = append(found, candidate{secret, value})
		}
	}
	return found
}

// signs reports whether a secret signs a body in an endpoint's way, whatever the time.
func (d diagnosis) signs(e *endpoint.Endpoint, secret string, body []byte) bool {
	return d.accepts(e.NewVerifier, secret, body)
}

func (d diagnosis) accepts(newVerifier provider.VerifierFactory, secret string, body []byte) bool {
	request := d.Request
	request.Body = body
	verify, err := newVerifier([]signature.Secret{{Value: secret}})
	if err == nil {
		err = verify(d.ctx, request)
	}
	return err == nil || errors.Is(err, signature.ErrTimestamp)
}

// signer returns which of the endpoint's own secrets signs a body.
func (d diagnosis) signer(body []byte) (candidate, bool) {
	at := slices.IndexFunc(d.secrets, func(c candidate) bool { return d.signs(d.to, c.value, body) })
	if at < 0 {
		return candidate{}, false
	}
	return d.secrets[at], true
}

// login judges a request whose signature is good.
func (d diagnosis) login() (Verdict, error) {
	signer, _ := d.signer(d.Body)
	verdict := Verdict{Valid: true, Secret: signer.Env, Detail: "It matches " + cmp.Or(signer.Env, "several secrets, each for some of its items") + "."}
	if len(d.to.Secrets) == 0 {
		verdict.Detail = "The endpoint needs no secret."
	}
	if d.to.BasicAuth == nil {
		return verdict, nil
	} else if d.Header == nil {
		verdict.Detail += " The endpoint's basic_auth is untried, since no headers were given."
		return verdict, nil
	}
	verify, err := d.to.Verifier(d.env)
	if err != nil {
		return Verdict{}, err
	}
	rejection := verify(d.ctx, d.Request)
	if rejection == nil {
		return verdict, nil
	}
	verdict.Valid, verdict.Cause = false, Login
	verdict.Fix = "Give the provider's webhook the user name and a current password of the endpoint's basic_auth."
	if errors.Is(rejection, signature.ErrMissing) {
		verdict.Detail += " But the request has no Basic auth, which the endpoint requires."
		verdict.Fix += " If it has them, a proxy, or whatever saved the request, dropped the Authorization header."
	} else {
		verdict.Detail += " But its Basic auth is not the endpoint's."
	}
	return verdict, nil
}

// search tries the likely mistakes, and otherwise puts the verifier's rejection in words.
func (d diagnosis) search(rejection error) Verdict {
	for _, try := range []func() (Verdict, bool){
		d.retiredSecret, d.wrongSetting, d.changedBody, d.mangledSecret, d.otherEndpoint, d.otherUser, d.otherScheme,
	} {
		if verdict, proved := try(); proved {
			return verdict
		}
	}
	var names, absent []string
	isWebhook := d.to.Webhook != nil
	if isWebhook {
		names = d.to.Webhook.Headers
		absent = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return d.Header.Get(name) != "" })
	}
	const passThrough = "Save all of the request's headers. If it had no more, see that no proxy drops them, and that the provider is set to sign."
	switch missing, malformed := errors.Is(rejection, signature.ErrMissing), errors.Is(rejection, signature.ErrMalformed); {
	case len(absent) > 0:
		return Verdict{Cause: Missing, Detail: "The request lacks " + strings.Join(absent, " and ") + ".", Fix: passThrough}
	case missing && d.to.HasSecretPath():
		return Verdict{Cause: Missing, Detail: "The request's URL lacks the secret after the endpoint's name, or was not given.",
			Fix: "Pass --url with the URL that the provider calls. It must end in /webhooks/" + d.to.Name + "/ and the secret."}
	case missing && isWebhook:
		return Verdict{Cause: Missing, Detail: "The body lacks a signature, which this provider puts there.", Fix: "Turn signing on for the webhook, at the provider."}
	case missing:
		return Verdict{Cause: Missing, Detail: "The request has no Authorization header with Basic auth.", Fix: passThrough}
	case malformed && len(names) > 0:
		return Verdict{Cause: Malformed, Detail: "The value of " + strings.Join(names, " or ") + " is not in this provider's form.",
			Fix: "See that it was saved whole, and that the endpoint's provider and signature settings are the sender's."}
	case malformed:
		return Verdict{Cause: Malformed, Detail: "This provider signs fields of the body, and one is absent, repeated or malformed, or names another account than the endpoint's.",
			Fix: "Save the body alone and as it was sent. Compare the ids in the endpoint's settings with the body's."}
	}
	if len(d.to.Secrets) == 0 {
		return Verdict{Cause: WrongSecret,
			Detail: "It does not match, also with the usual changes to a body undone. Either it was signed for another webhook, or not by the provider.",
			Fix:    "Copy the webhook's id from the provider again. Each webhook URL, and each of test and live mode, has its own."}
	}
	variables := make([]string, len(d.secrets))
	for i, secret := range d.secrets {
		variables[i] = secret.Env
	}
	return Verdict{Cause: WrongSecret,
		Detail: "It does not match " + strings.Join(variables, " or ") + ", also with the usual changes to a body undone. " +
			"Either the sender has another secret, or what it signed was changed beyond repair.",
		Fix: "Copy the secret from the provider again. Each webhook URL, and each of test and live mode, mostly has its own."}
}
