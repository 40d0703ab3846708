package square

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// No time is signed, so only deduplication stops a captured request.
const signatureHeader = "X-Square-Hmacsha256-Signature"

func sign(secret, address string, body []byte) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(address))
	mac.Write(body)
	return mac.Sum(nil)
}

// verifierFor takes the URL from the config, since a proxy changes the one that a request arrives with.
func verifierFor(address string) provider.VerifierFactory {
	return func(secrets []signature.Secret) (provider.Verifier, error) {
		return func(_ context.Context, r provider.Request) error {
			given, err := base64.StdEncoding.DecodeString(r.Header.Get(signatureHeader))
			switch {
			case err != nil:
				return signature.ErrMalformed
			case len(given) == 0:
				return signature.ErrMissing
			case !provider.AnyLive(secrets, r.ReceivedAt, func(secret string) bool { return hmac.Equal(given, sign(secret, address, r.Body)) }):
				return signature.ErrMismatch
			}
			return nil
		}, nil
	}
}

// wrongURLs returns the URLs that Square may have in place of the configured one. Each joins parts of that, of the request's
// own URL and of a proxy's headers.
func (a *adapter) wrongURLs(r provider.Request) (mistakes []provider.Mistake) {
	configured, _ := url.Parse(a.settings.URL) // New has checked it
	name, forwarded := configured.Hostname(), strings.TrimSpace(strings.Split(r.Header.Get("X-Forwarded-Host"), ",")[0])
	hosts := []string{configured.Host, name, name + ":443", "www." + name, strings.TrimPrefix(name, "www."), r.URL.Host, r.Header.Get("Host"), forwarded}
	own := "/webhooks/" + a.name
	paths := []string{configured.RequestURI(), configured.EscapedPath(), r.URL.RequestURI(), own, r.Header.Get("X-Forwarded-Prefix") + own}

	seen := map[string]bool{a.settings.URL: true}
	for _, origin := range hosts {
		for _, path := range paths {
			bare := cmp.Or(origin, name) + strings.TrimSuffix(path, "/")
			for _, address := range []string{"https://" + bare, "https://" + bare + "/", "http://" + bare, "http://" + bare + "/"} {
				if !seen[address] {
					seen[address], mistakes = true, append(mistakes, provider.Mistake{
						NewVerifier: verifierFor(address),
						Detail:      fmt.Sprintf("The secret is right, but Square signed the URL %s, and the endpoint's url is %s.", address, a.settings.URL),
						Fix:         "Set the endpoint's url to " + address + ", or change the subscription at Square.",
					})
				}
			}
		}
	}
	return mistakes
}

// checkURL finds a url that does not lead to the endpoint by itself. A proxy may yet take it there.
func (a *adapter) checkURL() (gaps []provider.Gap) {
	warn := func(problem, fix string) {
		gaps = append(gaps, provider.Gap{Err: errors.New(problem), Fix: fix, Optional: true})
	}
	address, _ := url.Parse(a.settings.URL) // New has checked it
	if a.live && address.Scheme != "https" {
		warn("url begins with http, and Square signs the https URL that it calls", "Give the public URL, and not the one behind your proxy.")
	}
	switch own := "/webhooks/" + a.name; {
	case strings.HasSuffix(address.Path, own+"/"):
		warn("url ends with a slash, for which ingest answers 404", "Take the slash off, both here and at Square, unless your proxy removes it.")
	case !strings.HasSuffix(address.Path, own):
		warn("url does not end with "+own, "See that it is exactly what Square has, and that your proxy passes it on to "+own+".")
	}
	return gaps
}
