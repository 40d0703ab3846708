package e2e

import (
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A visitor uses the console of the latest processor, without a browser.
type visitor struct {
	s      *system
	client *http.Client
	header http.Header
	key    string // that its forms carry
}

// A webPage is what a visit ends at, after redirects.
type webPage struct {
	answer
	t       *testing.T
	address string
}

func (s *system) stranger() *visitor {
	jar, err := cookiejar.New(nil)
	Must(s.t, err)
	return &visitor{s: s, client: &http.Client{Jar: jar}, header: http.Header{}}
}

func (s *system) signIn(token string) *visitor {
	s.t.Helper()
	v := s.stranger()
	v.key = v.post("sign-in", "token", token).find(`name="key" value="(\w+)"`)
	return v
}

func (v *visitor) get(page string) webPage { return v.do(http.MethodGet, page, nil) }

// post sends a form, given as pairs of names and values.
func (v *visitor) post(page string, pairs ...string) webPage {
	form := url.Values{"key": {v.key}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return v.do(http.MethodPost, page, form)
}

func (v *visitor) do(method, page string, form url.Values) webPage {
	t := v.s.t
	request, err := http.NewRequestWithContext(t.Context(), method, v.s.API.BaseURL+"/console/"+page, strings.NewReader(form.Encode()))
	Must(t, err)
	maps.Copy(request.Header, v.header)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	return webPage{answer{response.StatusCode, response.Header, string(body)}, t, strings.TrimPrefix(response.Request.URL.RequestURI(), "/console/")}
}

// await opens a page until it says something.
func (v *visitor) await(page, text string) (last webPage) {
	v.s.t.Helper()
	Eventually(v.s.t, "the console says "+text, func() bool {
		last = v.get(page)
		return strings.Contains(last.text(), text)
	})
	return last
}

var tag = regexp.MustCompile(`<title>.*?</title>|<[^>]*>`)

func (p webPage) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(p.body, " "))), " ")
}

// says checks the status, and that the texts come in this order.
func (p webPage) says(status int, texts ...string) webPage {
	p.t.Helper()
	Equal(p.t, "the status of "+p.address, p.status, status)
	rest := p.text()
	for _, text := range texts {
		_, after, found := strings.Cut(rest, text)
		if !found {
			p.t.Fatalf("%s lacks %q, or has it too early:\n%s", p.address, text, p.text())
		}
		rest = after
	}
	return p
}

func (p webPage) find(pattern string) string {
	p.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.body)
	if match == nil {
		p.t.Fatalf("%s lacks %s:\n%s", p.address, pattern, p.body)
	}
	return html.UnescapeString(match[1])
}
