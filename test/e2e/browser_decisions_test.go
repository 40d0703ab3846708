//go:build integration

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

// seesFactsFirst checks that, on a phone, the amounts are above an action's button.
func (b *browser) seesFactsFirst(action string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 720))
	True(b.t, "the amounts come before "+action, evaluate[bool](b,
		`document.querySelector('aside').getBoundingClientRect().bottom < document.querySelector('[value=`+action+`]').getBoundingClientRect().top`))
}

func TestAnIncidentsDecisionsInABrowser(t *testing.T) {
	s := newSystem(t).start()
	s.register("C-9", "C-10")
	s.send("hmac", paid("C-1O"), paid("stray"))
	s.underpay(8)
	b := s.openBrowser()
	b.open("reviews")
	b.enter("[name=token]", s.API.Token)

	b.click(`.filters [href$="cause=underpaid"]`)
	b.inspect("queue")
	b.click(".rows .button")
	b.seesFactsFirst("accept")
	b.inspect("decide-one")
	b.click("[value=dismiss]")
	b.inspect("decided-one")
	b.click("[rel=next]")
	b.sees("Paid too little Open")
	b.click(".back")
	b.do(chromedp.Click(chromedp.CSS(".rows li:nth-child(1) input")), chromedp.Click(chromedp.CSS(".rows li:nth-child(2) input")))
	b.click("[value=dismiss]")
	b.sees("Dismiss 2 reviews of 2 orders (100.00 USD)")
	b.click("[value=dismiss]")
	b.click(".onward a")
	b.do(chromedp.Click(chromedp.CSS("[name=all]")))
	b.click("[value=accept]")
	b.fill("[name=note]", "The bank took its fee.")
	b.inspect("decide-many")
	b.click("[value=accept]")
	b.sees("Accepted 5 reviews")
	b.open("decided")
	b.sees("The bank took its fee.")
	b.inspect("decided")

	b.open("review?id=" + s.review("C-1O"))
	b.fill("[name=note]", "A letter for a digit.")
	b.enter("[name=to]", "C-9")
	b.sees("Attach 50.00 USD to order C-9")
	b.seesFactsFirst("attach")
	True(t, "correcting the box", evaluate[bool](b, `!!(document.querySelector('[name=to]').value = 'C-10')`))
	b.click("[value=attach]")
	b.sees("Nothing was done yet", "Attach 50.00 USD to order C-10")
	b.inspect("attach-corrected")
	b.click("[value=attach]")
	b.sees("admin attached payment pay_C-1O to order C-10", "A letter for a digit.")

	b.open(paymentPage("C-1O"))
	b.enter("[name=to]", "C-9")
	b.seesFactsFirst("move")
	b.inspect("move")
	b.click("[value=move]")
	b.sees("counts for order C-9")

	b.open("amend?id=C-9")
	b.enter("[name=total]", "65")
	b.inspect("amend")
	b.click("[value=amend]")
	Equal(t, "the new total", *s.order("C-9").Amount, 6500)
	b.open("payments")
	b.sees("pay_stray")
	b.inspect("unplaced")
}
