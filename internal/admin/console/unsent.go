package console

import (
	"context"
	"html"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// An unsentForm says why a posted form is shown again, and was not carried out.
type unsentForm struct {
	status int
	notice notice
}

type unsentFormKey struct{}

var (
	sessionEnded = notice{warn, "Your session has ended, so nothing was done. Sign in to get your form back, with its note."}
	resumedForm  = unsentForm{http.StatusOK, notice{warn, "You are signed in again. Nothing was done yet: check this page, and then send the form again."}}
	staleForm    = unsentForm{http.StatusForbidden, notice{warn, "The form is from another session, so nothing was done. Check this page, and then send it again."}}
)

// formFields returns what the user had entered, without the session's and the sign-in's own fields.
func (r *request) formFields() url.Values {
	fields := maps.Clone(r.PostForm)
	fields.Del("key")
	fields.Del("token")
	return fields
}

// showSignInToForm asks for the token in a copy of the posted form. So the note is in no URL, and no process has to keep it.
func showSignInToForm(r *request) error {
	return signInPage.show(r, signInForm{r.URL.RequestURI(), r.formFields()})
}

func (c *Console) signInToForm(r *request) error {
	key, err := c.openSession(r)
	if err != nil {
		return r.showFormError(err, showSignInToForm)
	}
	return c.showFormAgain(r, key, resumedForm)
}

// showFormAgain serves the GET of a posted form's URL, with the form's fields. No GET changes anything.
func (c *Console) showFormAgain(r *request, sessionKey string, why unsentForm) error {
	get := r.Clone(context.WithValue(r.Context(), unsentFormKey{}, why))
	get.Method, get.PostForm, get.Form = http.MethodGet, r.formFields(), nil
	get.Header.Set("Cookie", sessionCookie+"="+sessionKey)
	c.pages.ServeHTTP(r.response, get)
	return nil
}

// noteMissingFrom returns the note of a form that was not carried out, if a page does not show it.
func (r *request) noteMissingFrom(page []byte) string {
	note := r.PostForm.Get("note")
	_, unsent := r.Context().Value(unsentFormKey{}).(unsentForm)
	compact := func(text string) string { return strings.Join(strings.Fields(text), "") }
	if !unsent && r.status == http.StatusOK || compact(note) == "" || strings.Contains(compact(html.UnescapeString(string(page))), ">"+compact(note)+"<") {
		return ""
	}
	return strings.ToValidUTF8(note, "\uFFFD")
}
