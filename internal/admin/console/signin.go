package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/config"
)

const cookieName = "tillwire_session"

var errUnknownToken = userError{http.StatusForbidden, "That token is unknown, or has expired."}

// signedIn requires a session with the given scope. A POST must also carry that session's CSRF token.
func (c *Console) signedIn(scope config.Scope, handle handler) handler {
	return func(r *request) (err error) {
		r.Caller, err = c.Sessions.Identify(r.Context(), r.sessionKey())
		if errors.Is(err, auth.ErrUnknown) {
			return r.redirect(link("sign-in", "next", r.URL.RequestURI()))
		} else if err != nil {
			return err
		}
		r.CSRFToken = csrfToken(r.sessionKey())
		if r.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(r.PostFormValue("key")), []byte(r.CSRFToken)) != 1 {
			return errStaleForm
		}
		if !r.Caller.HasScope(scope) {
			return userError{http.StatusForbidden, fmt.Sprintf("The token %s lacks the scope %s.", r.Caller.Name, scope)}
		}
		if r.OpenReviews, err = c.Store.CountOpenReviews(r.Context(), maxReviewsCounted); err != nil {
			return err
		}
		return handle(r)
	}
}

// csrfToken is derived from the session key, so that every processor computes the same one without storing it.
func csrfToken(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("form "+key))) }

func (r *request) sessionKey() string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (r *request) setSessionKey(key string, seconds int) {
	http.SetCookie(r.response, &http.Cookie{
		Name: cookieName, Value: key, Path: Path, MaxAge: seconds, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // under Strict, a link in an alert would lead to the sign-in page
		// Behind a proxy that terminates TLS, the Origin header still shows that the browser uses HTTPS.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

var signInPage = newPage[string]("sign-in", "")

func showSignIn(r *request) error { return signInPage.show(r, r.FormValue("next")) }

func (c *Console) signIn(r *request) error {
	key, caller, err := c.Sessions.Open(r.Context(), strings.TrimSpace(r.PostFormValue("token")))
	if errors.Is(err, auth.ErrUnknown) {
		return r.showFormError(errUnknownToken, showSignIn)
	} else if err != nil {
		return err
	}
	c.Log.Info("signed in to the console", "name", caller.Name, "address", r.RemoteAddr)
	r.setSessionKey(key, int(auth.SessionTTL.Seconds()))
	return r.redirect(safeRedirect(r.FormValue("next")))
}

// safeRedirect keeps only a console page's name and query, so that the sign-in form is not an open redirect.
func safeRedirect(next string) string {
	wanted, err := url.Parse(next)
	if err != nil {
		return Path
	}
	dir, name := path.Split(wanted.Path)
	if dir != Path || strings.HasPrefix(name, "sign-") || strings.HasPrefix(name, ".") {
		return Path
	}
	return (&url.URL{Path: Path + name, RawQuery: wanted.Query().Encode()}).String()
}

func (c *Console) signOut(r *request) error {
	if err := c.Sessions.Close(r.Context(), r.sessionKey()); err != nil {
		return err
	}
	r.setSessionKey("", -1)
	return r.redirect(link("sign-in"))
}
