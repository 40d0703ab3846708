package e2e

import (
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/internal/testenv"
	"github.com/tillwire/tillwire/pkg/admin"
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
	request, err := http.NewRequestWithContext(t.Context(), method, v.s.api.BaseURL+"/console/"+page, strings.NewReader(form.Encode()))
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

func TestTheConsoleShowsNothingWithoutASession(t *testing.T) {
	s := newSystem(t).withTokens()
	s.startProcessor()
	v := s.stranger()
	for _, page := range []string{"", "orders", "order", "search", "reviews", "review", "payments", "payment", "rejections", "other"} {
		v.get(page).says(http.StatusOK, "Sign in to Tillwire")
	}
	for _, page := range []string{"order", "review", "payment"} {
		v.post(page).says(http.StatusOK, "Sign in to Tillwire")
	}
	for _, token := range []string{"", "wrong", tokenOf("retired")} {
		v.post("sign-in", "token", token).says(http.StatusForbidden, "not known here")
	}
	root := call(t, http.MethodGet, s.api.BaseURL, nil, nil)
	Equal(t, "the port's root leads to the console", strings.Contains(root.body, "Sign in to Tillwire"), true)
	Equal(t, "its policy", strings.HasPrefix(root.header.Get("Content-Security-Policy"), "default-src 'none'; style-src 'self';"), true)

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
	s.env["SUPPORT"] = tokenOf("the-next-agent")
	s.startProcessor()
	dana.get("orders").says(http.StatusOK, "dana", "No orders yet")
	support.get("orders").says(http.StatusOK, "Sign in to Tillwire")

	address, err := url.Parse(s.api.BaseURL + "/console/")
	Must(t, err)
	kept := leaver.client.Jar.Cookies(address)
	leaver.post("sign-out").says(http.StatusOK, "Sign in to Tillwire")
	leaver.client.Jar.SetCookies(address, kept)
	leaver.get("orders").says(http.StatusOK, "Sign in to Tillwire")

	dana.get("orders").says(http.StatusOK, "No orders yet")
	Exec(t, s.database, `UPDATE sessions SET expires_at = now()`)
	dana.get("orders").says(http.StatusOK, "Sign in to Tillwire")
}

func TestTheCookieIsSecureWhereTheBrowserSpeaksTLS(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	for origin, secure := range map[string]bool{"http://tillwire.test": false, "https://tillwire.test": true} {
		v := s.stranger()
		v.header = http.Header{"Origin": {origin}, "Sec-Fetch-Site": {"same-origin"}}
		v.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		cookie, err := http.ParseSetCookie(v.post("sign-in", "token", s.api.Token).header.Get("Set-Cookie"))
		Must(t, err)
		Equal(t, "secure for "+origin, cookie.Secure, secure)
		Equal(t, "kept from scripts and other sites", cookie.HttpOnly && cookie.SameSite == http.SameSiteLaxMode, true)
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
		v.get(review).says(http.StatusOK, "takes the scope operate")
		for _, page := range []string{review, "order?id=A", "payment"} {
			v.post(page, "action", "accept").says(http.StatusForbidden, "lacks the scope operate")
		}
	}
	for _, key := range []string{"", other.key} {
		dana.post(review, "action", "accept", "key", key).says(http.StatusForbidden, "not from this sign-in")
	}
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://other.test"}}} {
		other.header = header
		other.post(review, "action", "accept").says(http.StatusForbidden, "another site")
		other.post("sign-in", "token", tokenOf("dana")).says(http.StatusForbidden, "another site")
	}
	dana.get(review + "&action=accept&key=" + dana.key).says(http.StatusOK)
	dana.post(review, "action", "attach", "to", "A").says(http.StatusUnprocessableEntity)
	dana.post(review, "action", "accept", "note", strings.Repeat("я", 2001)).says(http.StatusUnprocessableEntity, "2,000 characters", "яяя")
	dana.post(review, "action", "accept", "note", strings.Repeat("a", 1<<16)).says(http.StatusBadRequest)
	Equal(t, "so far", s.story("A"), "updated ?underpaid")

	for range 2 {
		dana.post(review, "action", "accept", "note", "a\r\ncoupon").says(http.StatusOK, "Closed", "dana accepted", "a coupon")
	}
	dana.post(review, "action", "dismiss").says(http.StatusConflict, "Nothing was done", "dana accepted")
	Equal(t, "history", s.story("A"), "updated paid")
	Equal(t, "the note", s.order("A").Decisions[0].Note, "a\ncoupon")
}

func TestTheQueueGivesEachCauseInItsCurrency(t *testing.T) {
	s := newSystem(t).start()
	s.register("twice", "euros", "excess", "revived")
	_, err := s.api.RegisterOrder(t.Context(), "yen", admin.Registration{Amount: 125000, Currency: "JPY"})
	Must(t, err)
	yen, euros, excess := part("yen", "", 120000), paid("euros"), step(provider.RefundSucceeded, "excess")
	yen.Currency, euros.Currency, excess.Amount = "JPY", "EUR", 7000
	s.send("hmac", yen, euros, paid("excess"), excess, paid("twice"), part("twice", "2", total), paid("revived"), step(provider.RefundSucceeded, "revived"))
	s.drain()
	s.send("hmac", step(provider.RefundFailed, "revived"), paid("nobody"))
	s.drain()
	v := s.signIn(s.api.Token)
	for reason, cause := range map[string]string{
		"underpaid":            "Only 120,000 JPY of 125,000 JPY was approved, which is 5,000 JPY short.",
		"overpaid":             "100.00 USD is kept for a total of 50.00 USD, which is 50.00 USD too much.",
		"conflict":             "Payment pay_excess has 70.00 USD refunded of 50.00 USD captured.",
		"currency_mismatch":    "Payment pay_euros is in EUR and the order in USD.",
		"forbidden_transition": "cannot go there from refunded. If accepted: The order becomes paid",
		"unknown_order":        "Payment pay_nobody is for an order that is not registered.",
	} {
		Equal(t, "rows of "+reason, strings.Count(v.get("reviews?reason="+reason).says(http.StatusOK, "Reviews 6", cause).body, "review?id="), 1)
	}
}

func TestTheConsoleAttachesMoneyOnlyToARegisteredOrder(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B")
	nameless := paid("")
	nameless.Payment = "pi/1"
	s.send("stripe", paid("A-typo"), nameless)
	review, v := "review?id="+s.review("A-typo"), s.signIn(s.api.Token)
	v.get("order?id=A-typo").says(http.StatusOK, "Not registered", "Held", "This counts once the order is registered")
	v.get(review+"&to=A-typo").says(http.StatusOK, "No order A-typo is registered")
	v.post(review, "action", "attach", "to", "C").says(http.StatusNotFound, "not registered")
	v.post(review, "action", "attach", "to", "A", "note", "mistyped").says(http.StatusOK, "A Paid", "admin attached payment pay_A-typo", "mistyped")
	v.get(review).says(http.StatusOK, "Closed")

	payment := v.get("payments").find(`href="/console/(payment\?[^"]+)"`)
	Equal(t, "a search for its event", v.get("search?q="+nameless.EventID).address, payment)
	v.post(payment, "to", "B").says(http.StatusOK, "B Paid")
	v.post(payment, "to", "A").says(http.StatusConflict, "already counts", "counts for B")
	v.get("payments").says(http.StatusOK, "Every payment names an order")
}

func TestAnOrderIsFoundByAnyOfItsIDsAndTellsItsStory(t *testing.T) {
	s := newSystem(t).start()
	const order = "A/../1 &?#%2F"
	s.register(order, "A/2")
	refund := step(provider.RefundSucceeded, order)
	refund.Amount = 1250
	for _, next := range []provider.Step{paid(order), step(provider.PaymentPending, order), refund} {
		s.send("hmac", next)
		s.drain()
	}
	v := s.signIn(s.api.Token)
	for _, id := range []string{order, " " + order + " ", "pay_" + order, refund.EventID} {
		v.get("search?q="+url.QueryEscape(id)).says(http.StatusOK, order+" Partially refunded", "shop.registered",
			"The payment of 50.00 USD succeeded.", "Pending to Paid", "Stale", "This changed nothing",
			"A refund of 12.50 USD succeeded.", "Paid to Partially refunded", "Payments", "Refund of 12.50 USD")
	}
	v.get("search?q=A/").says(http.StatusOK, "Orders that begin so", order, "A/2")
	v.get("search?q=%25").says(http.StatusOK, "Nothing has that id")
	for page, status := range map[string]int{
		"order?id=B": http.StatusNotFound, "review?id=B": http.StatusNotFound, "payment?id=B": http.StatusNotFound, "other": http.StatusNotFound,
		"search?q=%00": http.StatusBadRequest, "order?id=%ff": http.StatusBadRequest, "orders?before=never": http.StatusBadRequest,
	} {
		v.get(page).says(status, "Back to the console")
	}
}

func TestTheConsolesListsLoseNoRowBetweenPages(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	var orders []string // registered together, so they share their time
	for i := range 50 {
		orders = append(orders, fmt.Sprintf(`{"id": "o&%02d", "amount": 1, "currency": "USD"}`, i))
	}
	Equal(t, "registering", s.admin(http.MethodPost, "/v1/orders", `{"orders": [`+strings.Join(orders, ",")+`]}`).status, http.StatusOK)
	v := s.signIn(s.api.Token)
	first := v.get("orders?status=pending").says(http.StatusOK, "o&49", "o&25", "Older")
	second := v.get(first.find(`rel="next" href="/console/([^"]+)"`)).says(http.StatusOK, "o&24", "o&00", "Newest")
	Equal(t, "rows", strings.Count(first.body+second.body, "order?id="), 50)
	Equal(t, "a third page", strings.Contains(second.body, `rel="next"`), false)
	v.get("orders?status=paid").says(http.StatusOK, "No order has this status")
}

func TestTheConsoleAsksTheProvider(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("A")
	v := s.signIn(s.api.Token)
	v.post("order?id=A").says(http.StatusOK, "Asked stripe, and learned nothing new", "A Pending")
	api.PlayUnlisted(paid("A"))
	v.post("order?id=A").says(http.StatusOK, "Asked stripe, and added 1 event", "A Paid")
	api.Fail(http.StatusUnauthorized, 100)
	v.post("order?id=A").says(http.StatusBadGateway, "Asking failed", "A Paid")
}

func TestHealthAddsUpAllProcessorsAndNamesWhatIsWrong(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	v := s.signIn(s.api.Token)
	v.await("", "All is well").says(http.StatusOK, "hmac None yet")
	s.send("hmac", paid("A"), paid("A"))
	s.drain()
	s.processor.stop()
	s.startProcessor()
	s.send("hmac", paid("A"), step(provider.PaymentPending, "A"))
	s.post("stripe", s.signed("not JSON"))
	s.post("standard", s.signed("{}"))
	s.awaitRejections("signature_missing", 1)
	s.drain()
	for _, window := range []string{"1h", "24h", "7d"} {
		v.await("?window="+window, "ago 4 0 2 (50.0%) 1 0").says(http.StatusOK, "1 request refused", "1 record in quarantine",
			"stored 4", "quarantined 2", "seen before 2", "nothing new 1", "standard None yet 0 1")
	}
	v.get("rejections").says(http.StatusOK, "Signature missing 1", "drops the signature's header", "standard 1",
		"Quarantined records", "Unreadable 1", "tillwire replay", "stripe 1")

	s.config += "  newer: {provider: hmac, secrets: [{env: SECRET}]}\n"
	s.startIngest()
	s.send("newer", paid("B"))
	stop := s.awaitStop("unknown_endpoint")
	page := v.await("", "Backlog 1").says(http.StatusOK, fmt.Sprintf("Partition %d is stopped", stop.Partition), `no endpoint "newer"`, "Backlog 1", "since")
	s.tillwire(page.find(`<code>tillwire (resume.*?)</code>`))
	v.await("rejections", "Add the endpoint to the processor's config")
}

func TestTheConsoleTellsOfAProviderThatAsks(t *testing.T) {
	s := newUzbekSystem(t).start()
	s.registerSoum("A")
	s.twice("CreateTransaction", creation("1", "A", tiyin, 0), 1)
	s.twice("PerformTransaction", named("1"), 2)
	s.drain()
	s.processor.stop() // which writes its counts
	s.startProcessor()
	v := s.signIn(s.api.Token)
	v.get("").says(http.StatusOK, "payme", "ago 2 0 0 0 0")
	v.get("order?id=A").says(http.StatusOK, "Other attempts are kept off", "1,000.00 UZS is pending", "1,000.00 UZS succeeded", "Pending to Paid")
}

func TestHealthIsShownWhileKafkaIsDown(t *testing.T) {
	s := newSystemOnEmbeddedBroker(t)
	s.startProcessor()
	v := s.signIn(s.env[config.AdminToken])
	s.broker.Close()
	v.get("").says(http.StatusOK, "Kafka does not answer", "Backlog Unknown", "Endpoints")
}

func TestAFailingDatabaseSignsNobodyOut(t *testing.T) {
	s := newSystem(t)
	s.startProcessor()
	v := s.signIn(s.api.Token)
	Exec(t, s.database, `ALTER TABLE sessions RENAME TO away`)
	v.get("orders").says(http.StatusServiceUnavailable, "safe to try again")
	Exec(t, s.database, `ALTER TABLE away RENAME TO sessions`)
	v.get("orders").says(http.StatusOK, "No orders yet")
}

func TestEveryReasonForARefusalHasALikelyCause(t *testing.T) {
	s := newSystem(t).start()
	v := s.signIn(s.api.Token)
	refuse := func(reason string) webPage {
		Exec(t, s.database, fmt.Sprintf(`TRUNCATE rejections; INSERT INTO rejections (id, first_at, last_at, count, endpoint, reason, detail, address)
			VALUES ('1', now(), now(), 1, 'hmac', '%s', '', '')`, reason))
		return v.get("rejections")
	}
	const unexplained = "does not know the reason"
	refuse("of_a_newer_ingest").says(http.StatusOK, unexplained)
	reasons := regexp.MustCompile(`(?m)^tillwire_\w+\{endpoint="(?:hmac)?",reason="(\w+)"`).FindAllStringSubmatch(s.ingest.get("/metrics").body, -1)
	Equal(t, "ingest's metrics name its reasons", len(reasons) > 10, true)
	for _, reason := range reasons {
		Equal(t, reason[1]+" is unexplained", strings.Contains(refuse(reason[1]).text(), unexplained), false)
	}
}
