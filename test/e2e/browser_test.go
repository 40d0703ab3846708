//go:build integration

package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/chromedp"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of the console's pages")

// A browser is a headless Chromium. The test fails if a page breaks its content policy or misses a file.
type browser struct {
	t       *testing.T
	ctx     context.Context
	console string
}

func (s *system) openBrowser() *browser {
	options := []chromedp.ExecAllocatorOption{chromedp.WSURLReadTimeout(2 * time.Minute)}
	for _, name := range []string{
		"headless", "hide-scrollbars", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 8*time.Minute)
	s.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	s.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	s.t.Cleanup(cancel)
	b := &browser{s.t, ctx, s.API.BaseURL + "/console/"}
	b.do()
	Must(s.t, chromedp.Listen(ctx, func(event any) {
		if logged, ok := event.(*log.EventEntryAdded); ok && logged.Entry.Level == "error" {
			s.t.Errorf("the browser logged: %s (%s)", logged.Entry.Text, logged.Entry.URL)
		}
	}))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	Must(b.t, chromedp.Do(b.ctx, steps...))
}

// follow takes a step that leads to another page, and waits for that.
func (b *browser) follow(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, step)
	Must(b.t, err)
}

func (b *browser) open(page string)                   { b.follow(chromedp.Navigate(b.console + page)) }
func (b *browser) click(css chromedp.CSS)             { b.follow(chromedp.Click(css)) }
func (b *browser) fill(css chromedp.CSS, text string) { b.do(chromedp.SendKeys(css, text)) }

// enter types into a field, and presses Enter.
func (b *browser) enter(css chromedp.CSS, text string) {
	b.fill(css, text)
	b.follow(chromedp.SendKeys(css, "\r"))
}

func evaluate[T string | bool](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	Must(b.t, err)
	return value
}

func (b *browser) sees(texts ...string) {
	b.t.Helper()
	shown := strings.Join(strings.Fields(evaluate[string](b, "document.body.innerText")), " ")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.t.Fatalf("the page lacks %q:\n%s", text, shown)
		}
	}
	False(b.t, "text became markup", evaluate[bool](b, "document.querySelector('marquee, script') !== null"))
}

// inspect looks at the page on a phone in the dark, and then on a tablet and a desk by day.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		scheme, background string
		width              int64
	}{{"dark", "rgb(15, 19, 22)", 360}, {"light", "rgb(245, 246, 247)", 768}, {"light", "rgb(245, 246, 247)", 1240}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		Must(b.t, err)
		b.do(chromedp.EmulateViewport(screen.width, 720))
		what := fmt.Sprint(name, "-", screen.width)
		Equal(b.t, what+": the background", evaluate[string](b, "getComputedStyle(document.body).backgroundColor"), screen.background)
		False(b.t, what+" scrolls sideways", evaluate[bool](b, "document.documentElement.scrollWidth > innerWidth"))
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			Must(b.t, err)
			Must(b.t, os.WriteFile(filepath.Join(*screenshots, what+".png"), picture, 0o644))
		}
	}
}

func TestADayAtTheConsoleInABrowser(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.withTokens().start()
	markup := `"><marquee>` + strings.Repeat("long", 40)
	s.register("A-1001", "A-1002", "A-1003", "A-1004", "A-1005", markup)
	_, err := s.API.RegisterOrder(t.Context(), "UZ-77", admin.Registration{Amount: 1_250_000_00, Currency: "UZS"})
	Must(t, err)
	refund, nameless := step(provider.RefundSucceeded, "A-1001"), paid("")
	refund.Amount, nameless.Payment = 1250, "pi_3Qx7"
	for _, next := range []provider.Step{part("A-1001", "", 4900), step(provider.PaymentPending, "A-1001")} {
		s.send("hmac", next, next)
		s.drain()
	}
	s.send("hmac", paid("A-1002"), part("A-1002", "b", total), paid("A-1O03"), part(markup, "", 1))
	s.send("stripe", nameless)
	s.post("stripe", s.signed("not JSON"))
	forged := s.message("stripe", paid("A-1005"))
	forged.Body = append(forged.Body, ' ')
	s.post("stripe", forged)
	s.awaitRejections("signature_mismatch", 1)
	s.drain()
	Exec(t, s.Database, `INSERT INTO activity (minute, endpoint, accepted, duplicate, stale, ignored)
		SELECT date_trunc('minute', now()) - n * interval '1 minute', 'stripe', 300 + 90 * sin(n / 7.0) + n * n % 53, n * n % 17, n * n % 7, 20
		FROM generate_series(1, 59) n ON CONFLICT DO NOTHING`)

	b := s.openBrowser()
	b.open("reviews")
	b.inspect("sign-in")
	b.enter("[name=token]", tokenOf("dana"))
	b.sees("Only 49.00 USD of the total of 50.00 USD was approved", markup)
	b.inspect("reviews")
	Equal(t, "the cookies that a script sees", evaluate[string](b, "document.cookie"), "")

	b.enter("[name=q]", "pay_A-1001")
	b.click(".notice a")
	b.inspect("review")
	b.fill("[name=note]", "A coupon took 1.00 off; the shop confirms.")
	b.click("[value=accept]")
	b.sees("Closed", "dana accepted")
	s.send("hmac", refund)
	Equal(t, "the accepted order", s.story("A-1001"), "updated paid partially_refunded")
	b.click("aside a")
	b.sees("Partially refunded", "This changed nothing", "the shop confirms")
	b.inspect("order")

	b.open("review?id=" + s.review(markup))
	b.fill("[name=note]", "</textarea><marquee>no</marquee>")
	b.click("[value=dismiss]")
	b.sees("dana dismissed", "</textarea><marquee>no</marquee>")
	b.click("aside a")
	b.sees(markup, "</textarea><marquee>no</marquee>")
	b.inspect("markup")

	b.open("review?id=" + s.review("A-1O03"))
	b.enter("[name=to]", "A-1003")
	b.inspect("attach")
	b.click("[value=attach]")
	b.sees("Closed", "dana attached payment pay_A-1O03 to order A-1003")

	b.open("payments")
	b.inspect("payments")
	b.click("tbody a")
	b.enter("[name=to]", "A-1005")
	b.click("[value=attach]")
	b.sees("A-1005 Paid")

	api.SimulateUnlisted(paid("A-1004"))
	b.enter("[name=q]", "A-1004")
	b.click("#ask")
	b.sees("Queried stripe", "A-1004 Paid")

	for name, text := range map[string]string{"orders": "1,250,000.00 UZS", "rejections": "a proxy changes the body"} {
		b.click(chromedp.CSS(".top [href$=" + name + "]"))
		b.sees(text)
		b.inspect(name)
	}
	b.click(".brand")
	b.sees("1 record in quarantine", "Open reviews 1")
	b.inspect("health")

	b.click(".who button")
	b.open("orders")
	b.sees("Sign in to Tillwire")
}
