//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// tabTo presses Tab until an element has the focus, which must then show, and presses Enter.
func (b *browser) tabTo(css string) {
	b.t.Helper()
	for range 80 {
		b.do(chromedp.KeyEvent("\t"))
		if evaluate[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", css)) {
			Equal(b.t, "the outline of "+css, evaluate[string](b, "getComputedStyle(document.activeElement).outlineStyle"), "solid")
			b.follow(chromedp.KeyEvent("\r"))
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", css)
}

func TestFindingAnOrderByKeyboardInABrowser(t *testing.T) {
	s := newSystem(t).withTokens().start()
	var orders []string
	for i := range 60 {
		orders = append(orders, fmt.Sprintf(`{"id": "0b9f6c1e-52a7-4c3d-9e18-7a40d5f2c0%02d", "amount": 125000000000, "currency": "UZS"}`, i))
	}
	Equal(t, "registering", s.admin(http.MethodPost, "/v1/orders", `{"orders": [`+strings.Join(orders, ",")+`]}`).status, http.StatusOK)
	s.sellWithACoupon("A-2001")
	refund, lost := step(provider.RefundSucceeded, "A-2001"), step(provider.DisputeLost, "A-2001")
	refund.Amount, refund.Item, lost.Amount = 500, "re_3QxT7b", 3284
	s.send("hmac", refund, lost)
	s.drain()

	b := s.openBrowser()
	b.open("orders")
	b.enter("[name=token]", tokenOf("dana"))
	b.inspect("wide-orders")
	b.tabTo(".filters [href$=pending]")
	b.tabTo("[rel=next]")
	b.tabTo("[rel=next]")
	b.tabTo("[rel=prev]")
	second := evaluate[string](b, "location.href")
	b.tabTo("tbody a")
	b.sees("f2c034 Pending")
	b.tabTo(".back")
	Equal(t, "the way back", evaluate[string](b, "location.href"), second)

	b.enter("[name=q]", `"RE_3QXT7B"`)
	b.sees("A-2001 Charged back", "Lost to disputes 32.84 USD", "Registered total 50.00 USD")
	Contains(t, "the marked event", evaluate[string](b, "document.querySelector('.found').innerText"), "A refund of 5.00 USD succeeded")
	b.inspect("costs")
}
