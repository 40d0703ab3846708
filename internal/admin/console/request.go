package console

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/store"
)

// A request is an HTTP request with its response, and what the frame around every page shows.
type request struct {
	*http.Request
	response http.ResponseWriter
	status   int

	Live        bool
	Caller      auth.Caller // zero until signed in
	CSRFToken   string
	OpenReviews int
	Notice      notice
	UnsavedNote string
}

// A notice is the result of submitting a form.
type notice struct {
	Tone tone
	Text string
}

type handler func(*request) error

// MayOperate reports whether the user may make decisions.
func (r *request) MayOperate() bool { return r.Caller.HasScope(config.ScopeOperate) }

// serve reads the request's form, and turns the handler's error into a page.
func (c *Console) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, httpRequest *http.Request) {
		r := &request{Request: httpRequest, response: w, status: http.StatusOK, Live: c.Live}
		if unsent, ok := r.Context().Value(unsentFormKey{}).(unsentForm); ok {
			r.status, r.Notice = unsent.status, unsent.notice
		}
		var err error = errBadForm
		if r.ParseForm() == nil && isValidText(r.Form) {
			err = handle(r)
		}
		if err != nil {
			c.showFailure(r, err)
		}
	})
}

// isValidText reports whether PostgreSQL would accept every value.
func isValidText(form url.Values) bool {
	for _, values := range form {
		if !store.IsText(strings.Join(values, " ")) {
			return false
		}
	}
	return true
}

func (r *request) redirect(location string) error {
	http.Redirect(r.response, r.Request, location, http.StatusSeeOther)
	return nil
}

// takeCount returns a result that a redirect has put in the URL, and keeps it out of the page's links.
func (r *request) takeCount(name string) (int64, bool) {
	query := r.URL.Query()
	count, err := strconv.ParseInt(query.Get(name), 10, 64)
	query.Del(name)
	r.URL.RawQuery = query.Encode()
	return count, err == nil && count >= 0 && r.Notice.Text == ""
}

// link returns a page's URL, with pairs of names and values as its query. Ids go in the query, because browsers and
// proxies normalise dots and slashes in a path.
func link(page string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: Path + page, RawQuery: query.Encode()}).String()
}

// A page is a template that shows a Body inside the frame.
type page[Body any] struct {
	section  string // the tab that is highlighted
	template *template.Template
}

func newPage[Body any](name, section string) page[Body] {
	parsed := template.New("frame.html").Funcs(formats)
	return page[Body]{section, template.Must(parsed.ParseFS(files, "templates/frame.html", "templates/parts/*.html", "templates/"+name+".html"))}
}

// show renders to memory first, so that a failure never leaves half a page.
func (p page[Body]) show(r *request, body Body) error {
	var html bytes.Buffer
	data := struct {
		Request *request
		Section string
		Body    Body
	}{r, p.section, body}
	r.UnsavedNote = ""
	err := p.template.Execute(&html, data)
	if r.UnsavedNote = r.noteMissingFrom(html.Bytes()); err == nil && r.UnsavedNote != "" {
		html.Reset()
		err = p.template.Execute(&html, data)
	}
	if err != nil {
		return err
	}
	r.response.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.response.WriteHeader(r.status)
	_, _ = html.WriteTo(r.response) // fails only if the browser has gone
	return nil
}
