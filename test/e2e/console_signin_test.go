package e2e

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"testing"

	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)

// hiddenFields returns the pairs of names and values that the page's forms carry. Of one name, the last counts.
func (p webPage) hiddenFields(more ...string) (pairs []string) {
	for _, field := range hiddenField.FindAllStringSubmatch(p.body, -1) {
		pairs = append(pairs, field[1], html.UnescapeString(field[2]))
	}
	return append(pairs, more...)
}

func TestWrongTokensAreLimitedAndLockNoKnownBrowserOut(t *testing.T) {
	s := newSystem(t).withTokens()
	s.startProcessor()
	token := tokenOf("dana")
	for _, pasted := range []string{`"` + token + `"`, " '" + token + "'\n", "“" + token + "”", "\u200b`" + token + "`", "Bearer " + token} {
		s.stranger().post("sign-in", "token", pasted).says(http.StatusOK, "dana", "Health")
	}
	dana, stranger := s.signIn(token), s.stranger()
	dana.key = "that of an earlier session"
	dana.post("sign-out").says(http.StatusOK, "Sign in to Tillwire")
	dana.post("sign-out").says(http.StatusOK, "Sign in to Tillwire")
	dana.get("orders").says(http.StatusOK, "Sign in to Tillwire")

	address, err := url.Parse(s.API.BaseURL + "/console/")
	Must(t, err)
	stranger.client.Jar.SetCookies(address, []*http.Cookie{{Name: "tillwire_session", Value: dana.client.Jar.Cookies(address)[0].Value}})
	stranger.get("orders").says(http.StatusOK, "Sign in to Tillwire")
	stranger.client.Jar.SetCookies(address, []*http.Cookie{{Name: "tillwire_browser", Value: "made-up"}})
	for _, page := range []string{"sign-in", "rejections"} {
		var last webPage
		Eventually(t, "wrong tokens are limited at "+page, func() bool {
			last = stranger.post(page, "token", "wrong")
			return last.status != http.StatusForbidden
		})
		last.says(http.StatusTooManyRequests, "was not checked", "Try again in")
		True(t, "it says when", last.header.Get("Retry-After") != "")
	}
	dana.post("sign-in", "token", token).says(http.StatusOK, "dana", "Health")
}

func TestAFormOfAnEndedSessionKeepsItsNoteAndDecidesNothing(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("A")
	s.send("hmac", part("A", "1", 4900))
	review, note := "review?id="+s.review("A"), `The shop's "coupon" + <tax>`
	v := s.signIn(tokenOf("dana"))
	form := v.get(review).hiddenFields("action", "accept", "note", note)
	Exec(t, s.Database, `UPDATE sessions SET expires_at = now()`)

	page := v.post(review, form...).says(http.StatusOK, "Sign in to Tillwire", "nothing was done")
	Equal(t, "where the token goes", page.find(`class="card alone" method="post" action="([^"]*)"`), "/console/"+review)
	page = v.post(review, page.hiddenFields("token", "mistyped")...).says(http.StatusForbidden, "is unknown")
	page = v.post(review, page.hiddenFields("token", tokenOf("dana"))...).says(http.StatusOK, "Nothing was done yet")
	Equal(t, "the note", page.find(`<textarea name="note"[^>]*>([^<]*)<`), note)
	NotContains(t, "the page", page.body, tokenOf("dana"))
	NotContains(t, "the page", page.body, "was not saved")
	v.post(review, form...).says(http.StatusForbidden, "from another session", note)
	Equal(t, "so far", s.story("A"), "updated ?underpaid")

	Exec(t, s.Database, `ALTER TABLE sessions RENAME TO away`)
	v.post(review, form...).says(http.StatusServiceUnavailable, "Your note was not saved", note)
	Exec(t, s.Database, `ALTER TABLE away RENAME TO sessions`)
	v.post(review, page.hiddenFields("action", "accept", "note", note)...).says(http.StatusOK)
	Equal(t, "the decision's note", s.order("A").Decisions[0].Note, note)
}
