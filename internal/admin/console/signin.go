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

var errUnknownToken = refusal{http.StatusForbidden, "That token is not known here, or has run out."}

// signedIn lets through the visitors who have a session and a scope, and of their forms those with its key.
func (c *Console) signedIn(scope config.Scope, handle handler) handler {
	return func(v *visit) (err error) {
		v.Caller, err = c.Sessions.Identify(v.Context(), v.ticket())
		if errors.Is(err, auth.ErrUnknown) {
			return v.redirect(link("sign-in", "next", v.URL.RequestURI()))
		} else if err != nil {
			return err
		}
		v.FormKey = formKey(v.ticket())
		if v.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(v.PostFormValue("key")), []byte(v.FormKey)) != 1 {
			return errStaleForm
		}
		if !v.Caller.May(scope) {
			return refusal{http.StatusForbidden, fmt.Sprintf("The token %s lacks the scope %s.", v.Caller.Name, scope)}
		}
		if v.OpenReviews, err = c.Store.CountOpenReviews(v.Context(), mostReviewsCounted); err != nil {
			return err
		}
		return handle(v)
	}
}

// formKey ties a form to its session. It follows from the ticket, so that every processor agrees on it.
func formKey(ticket string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte("form "+ticket))) }

func (v *visit) ticket() string {
	cookie, err := v.Cookie(cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (v *visit) setTicket(ticket string, seconds int) {
	http.SetCookie(v.response, &http.Cookie{
		Name: cookieName, Value: ticket, Path: Path, MaxAge: seconds, HttpOnly: true,
		SameSite: http.SameSiteLaxMode, // under Strict, a link in an alert would lead to the sign-in page
		// Where a proxy ends TLS, the form's origin still tells what the browser speaks.
		Secure: v.TLS != nil || strings.HasPrefix(v.Header.Get("Origin"), "https://"),
	})
}

var signInPage = newPage[string]("sign-in", "")

func showSignIn(v *visit) error { return signInPage.show(v, v.FormValue("next")) }

func (c *Console) signIn(v *visit) error {
	ticket, caller, err := c.Sessions.Open(v.Context(), strings.TrimSpace(v.PostFormValue("token")))
	if errors.Is(err, auth.ErrUnknown) {
		return v.refuse(errUnknownToken, showSignIn)
	} else if err != nil {
		return err
	}
	c.Log.Info("signed in to the console", "name", caller.Name, "address", v.RemoteAddr)
	v.setTicket(ticket, int(auth.SessionLife.Seconds()))
	return v.redirect(destination(v.FormValue("next")))
}

// destination keeps only a page's name and query, so that signing in can lead nowhere but into the console.
func destination(next string) string {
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

func (c *Console) signOut(v *visit) error {
	if err := c.Sessions.Close(v.Context(), v.ticket()); err != nil {
		return err
	}
	v.setTicket("", -1)
	return v.redirect(link("sign-in"))
}
