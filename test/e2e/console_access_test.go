package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheConsoleShowsNothingWithoutASession(t *testing.T) {
	s := newSystem(t).withTokens()
	s.startProcessor()
	v := s.stranger()
	for _, page := range []string{"", "orders", "order", "search", "reviews", "review", "payments", "payment", "rejections", "deliveries", "money", "money.csv", "other"} {
		v.get(page).says(http.StatusOK, "Sign in to Tillwire")
	}
	for _, page := range []string{"order", "review", "payment", "rejections", "deliveries"} {
		v.post(page).says(http.StatusOK, "Sign in to Tillwire")
	}
	for _, token := range []string{"", "wrong", tokenOf("retired")} {
		v.post("sign-in", "token", token).says(http.StatusForbidden, "is unknown, or has expired")
	}
	root := call(t, http.MethodGet, s.API.BaseURL, nil, nil)
	Contains(t, "the port's root leads to the console", root.body, "Sign in to Tillwire")
	True(t, "its policy", strings.HasPrefix(root.header.Get("Content-Security-Policy"), "default-src 'none'; style-src 'self';"))

	for next, want := range map[string]string{
		"/console/orders?status=paid": "orders?status=paid", "/console/sign-out": "", "/console/../v1/status": "", "/console/..": "",
		"//127.0.0.1:1/": "", `/\127.0.0.1:1`: "", "http://127.0.0.1:1/console/orders": "orders",
	} {
		Equal(t, "where "+next+" leads", v.post("sign-in", "token", " "+tokenOf("dana")+"\n", "next", next).says(http.StatusOK).address, want)
	}
	Equal(t, "the session at the API", v.get("../v1/status").status, http.StatusUnauthorized)
}

func TestASessionHoldsAcrossProcessorsUntilItOrItsSecretEnds(t *testing.T) {
	s := newSystem(t).withTokens()
	s.startProcessor()
	dana, leaver, support := s.signIn(tokenOf("dana")), s.signIn(tokenOf("dana")), s.signIn(tokenOf("support"))
	s.Env["SUPPORT"] = tokenOf("the-next-agent")
	s.startProcessor()
	dana.get("orders").says(http.StatusOK, "dana", "No orders yet")
	support.get("orders").says(http.StatusOK, "Sign in to Tillwire")

	address, err := url.Parse(s.API.BaseURL + "/console/")
	Must(t, err)
	kept := leaver.client.Jar.Cookies(address)
	leaver.post("sign-out").says(http.StatusOK, "Sign in to Tillwire")
	leaver.client.Jar.SetCookies(address, kept)
	leaver.get("orders").says(http.StatusOK, "Sign in to Tillwire")

	dana.get("orders").says(http.StatusOK, "No orders yet")
	Exec(t, s.Database, `UPDATE sessions SET expires_at = now()`)
	dana.get("orders").says(http.StatusOK, "Sign in to Tillwire")
}

func TestTheCookieIsSecureWhereTheBrowserSpeaksTLS(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	for origin, secure := range map[string]bool{"http://tillwire.test": false, "https://tillwire.test": true} {
		v := s.stranger()
		v.header = http.Header{"Origin": {origin}, "Sec-Fetch-Site": {"same-origin"}}
		v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		cookie, err := http.ParseSetCookie(v.post("sign-in", "token", s.API.Token).header.Get("Set-Cookie"))
		Must(t, err)
		Equal(t, "secure for "+origin, cookie.Secure, secure)
		True(t, "kept from scripts and other sites", cookie.HttpOnly && cookie.SameSite == http.SameSiteLaxMode)
	}
}

func TestOnlyAnOperatorsOwnFormDecides(t *testing.T) {
	s := newSystem(t).withTokens().start()
	s.register("A")
	s.send("hmac", part("A", "1", 4900))
	review := "review?id=" + s.review("A")
	dana, other := s.signIn(tokenOf("dana")), s.signIn(tokenOf("dana"))

	for _, name := range []string{"support", "shop"} {
		v := s.signIn(tokenOf(name))
		v.get(review).says(http.StatusOK, "needs the scope operate")
		for _, page := range []string{review, "order?id=A", "payment"} {
			v.post(page, "action", "accept").says(http.StatusForbidden, "lacks the scope operate")
		}
	}
	for _, key := range []string{"", other.key} {
		dana.post(review, "action", "accept", "key", key).says(http.StatusForbidden, "from another session")
	}
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://other.test"}}} {
		other.header = header
		other.post(review, "action", "accept").says(http.StatusForbidden, "another site")
		other.post("sign-in", "token", tokenOf("dana")).says(http.StatusForbidden, "another site")
	}
	dana.get(review + "&action=accept&key=" + dana.key).says(http.StatusOK)
	dana.post(review, "action", "attach", "to", "A", "previewed", "A").says(http.StatusUnprocessableEntity)
	dana.post(review, "action", "accept", "note", strings.Repeat("я", 2001)).says(http.StatusUnprocessableEntity, "2,000 characters", "яяя")
	dana.post(review, "action", "accept", "note", strings.Repeat("a", 1<<16)).says(http.StatusBadRequest)
	Equal(t, "so far", s.story("A"), "updated ?underpaid")

	shown := dana.get(review)
	for range 2 {
		dana.press(shown, "accept", "note", "a\r\ncoupon").says(http.StatusOK, "Closed", "dana accepted", "a coupon")
	}
	dana.post(review, "action", "dismiss").says(http.StatusConflict, "Nothing was done", "dana accepted")
	Equal(t, "history", s.story("A"), "updated paid")
	Equal(t, "the note", s.order("A").Decisions[0].Note, "a\ncoupon")
}

func TestAFailingDatabaseSignsNobodyOut(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	v := s.signIn(s.API.Token)
	Exec(t, s.Database, `ALTER TABLE sessions RENAME TO away`)
	v.get("orders").says(http.StatusServiceUnavailable, "safe to try again")
	Exec(t, s.Database, `ALTER TABLE away RENAME TO sessions`)
	v.get("orders").says(http.StatusOK, "No orders yet")
}
