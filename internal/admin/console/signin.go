package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/config"
)

const (
	sessionCookie = "tillwire_session"
	browserCookie = "tillwire_browser"
)

var errUnknownToken = userError{http.StatusForbidden, "That token is unknown, or has expired."}

// signedIn requires a session with the given scope. A POST must also carry that session's CSRF token.
func (c *Console) signedIn(scope config.Scope, handle handler) handler {
	return func(r *request) (err error) {
		posted := r.Method == http.MethodPost
		if posted && r.PostForm.Has("token") {
			return c.signInToForm(r)
		}
		r.Caller, err = c.Sessions.Identify(r.Context(), r.cookie(sessionCookie))
		switch {
		case errors.Is(err, auth.ErrUnknown) && posted:
			r.Notice = sessionEnded
			return showSignInToForm(r)
		case errors.Is(err, auth.ErrUnknown):
			return r.redirect(link("sign-in", "next", r.URL.RequestURI()))
		case err != nil:
			return err
		}
		r.CSRFToken = csrfToken(r.cookie(sessionCookie))
		if !r.Caller.HasScope(scope) {
			return userError{http.StatusForbidden, fmt.Sprintf("The token %s lacks the scope %s.", r.Caller.Name, scope)}
		}
		if posted && subtle.ConstantTimeCompare([]byte(r.PostFormValue("key")), []byte(r.CSRFToken)) != 1 {
			return c.showFormAgain(r, r.cookie(sessionCookie), staleForm)
		}
		if r.OpenReviews, err = c.Store.CountOpenReviews(r.Context(), maxReviewsCounted); err != nil {
			return err
		}
		return handle(r)
	}
}

// csrfToken is derived from the session key, so that every processor computes the same one without storing it.
func csrfToken(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("form "+key))) }

func (r *request) cookie(name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (r *request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(r.response, &http.Cookie{
		Name: name, Value: value, Path: Path, MaxAge: int(life.Seconds()), HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // under Strict, a link in an alert would lead to the sign-in page
		// Behind a proxy that terminates TLS, the Origin header still shows that the browser uses HTTPS.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// A signInForm is posted to Action, with the token and some hidden fields.
type signInForm struct {
	Action string
	Fields url.Values
}

var signInPage = newPage[signInForm]("sign-in", "")

func showSignIn(r *request) error {
	return signInPage.show(r, signInForm{link("sign-in"), url.Values{"next": {r.FormValue("next")}}})
}

func (c *Console) signIn(r *request) error {
	if _, err := c.openSession(r); err != nil {
		return r.showFormError(err, showSignIn)
	}
	return r.redirect(safeRedirect(r.FormValue("next")))
}

// openSession checks the posted token, sets the cookies, and returns the session's key.
func (c *Console) openSession(r *request) (string, error) {
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	session, err := c.Sessions.Open(r.Context(), auth.Attempt{Token: r.PostFormValue("token"), From: from.Addr(), BrowserKey: r.cookie(browserCookie)})
	if limit, over := errors.AsType[auth.LimitError](err); over {
		seconds := int64(math.Ceil(limit.Wait.Seconds()))
		r.response.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
		return "", userError{http.StatusTooManyRequests,
			"Too many wrong tokens have come from your address, so this one was not checked. Try again in " + plural(seconds, "second") + "."}
	} else if errors.Is(err, auth.ErrUnknown) {
		c.Log.Warn("refused a sign-in to the console", "address", r.RemoteAddr)
		return "", errUnknownToken
	} else if err != nil {
		return "", err
	}
	c.Log.Info("signed in to the console", "name", session.Caller.Name, "address", r.RemoteAddr)
	r.setCookie(sessionCookie, session.Key, auth.SessionTTL)
	r.setCookie(browserCookie, session.BrowserKey, auth.BrowserTTL)
	return session.Key, nil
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

// signOut needs no CSRF token, since an older tab has that of an earlier session. The check of the origin still applies.
func (c *Console) signOut(r *request) error {
	if err := c.Sessions.Close(r.Context(), r.cookie(sessionCookie)); err != nil {
		return err
	}
	r.setCookie(sessionCookie, "", -time.Second)
	return r.redirect(link("sign-in"))
}
