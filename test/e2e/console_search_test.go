package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func (v *visitor) search(text string) webPage { return v.get("search?q=" + url.QueryEscape(text)) }

func TestSearchFindsEveryIDOfAProvidersAsItIsPasted(t *testing.T) {
	s := newSystem(t).start()
	s.register("Заказ-1", "other")
	for _, event := range [][3]string{
		{"evt_1Aa", "checkout.session.completed", `"object":"checkout.session","id":"cs_test_a1Bc","payment_intent":"pi_3Xy","mode":"payment",` +
			`"client_reference_id":"Заказ-1","payment_status":"paid","amount_total":5000,"invoice":"in_1Kk"`},
		{"evt_2Bb", "refund.created", `"object":"refund","id":"re_3Qw","payment_intent":"pi_3Xy","charge":"ch_3Zz","status":"succeeded","amount":100`},
		{"evt_3Cc", "charge.dispute.created", `"object":"dispute","id":"du_1Rt","payment_intent":"pi_3Xy","status":"needs_response","amount":4900`},
		{"evt_4Dd", "refund.created", `"object":"refund","id":"re_9Lone","payment_intent":"pi_9Lone","status":"succeeded","amount":100`},
	} {
		s.post("stripe", s.signed(`{"object":"event","id":"`+event[0]+`","type":"`+event[1]+`","created":1798000000,"data":{"object":{`+event[2]+`,"currency":"usd"}}}`))
	}
	s.drain()
	v := s.signIn(s.API.Token)
	for _, id := range []string{"Заказ-1", "pi_3Xy", "ch_3Zz", "in_1Kk", "cs_test_a1Bc", "re_3Qw", "du_1Rt", "evt_2Bb"} {
		for _, pasted := range []string{id, strings.ToUpper(id), " “" + strings.ToLower(id[:2]+"\u200b"+id[2:]) + "”, "} {
			v.search(pasted).says(http.StatusOK, "Заказ-1 Disputed", "Timeline")
		}
	}
	Equal(t, "the events that a refund's id marks", strings.Count(v.search("RE_3QW").body, ` found"`), 1)
	Equal(t, "a refund for no order", v.search("re_9lone").address, "payment?id=pi_9Lone&source=stripe")
	v.search("зАК").says(http.StatusOK, "Orders whose id begins with this", "Заказ-1")
	for _, text := range []string{"re_3Q", "pi_3Xyz", "\u200b", `"`, strings.Repeat("pi_3Xy", 1000)} {
		v.search(text).says(http.StatusOK, "Nothing has that id")
	}

	Exec(t, s.Database, `DELETE FROM events`)
	v.search("cs_test_a1Bc").says(http.StatusOK, "Заказ-1 Disputed")
	Exec(t, s.Database, `UPDATE payments SET format = 1, part_ids = NULL`) // as the first release left them
	s.startProcessor()
	s.signIn(s.API.Token).await("search?q=re_3Qw", "Заказ-1 Disputed")
}

func TestSearchOffersAChoiceBetweenOrders(t *testing.T) {
	s := newSystem(t).start()
	s.register("ab", "AB", "Ab-2")
	for _, order := range []string{"ab", "AB"} {
		refund := step(provider.RefundSucceeded, order)
		refund.Item = "R1"
		s.send("hmac", paid(order), refund)
	}
	s.drain()
	v := s.signIn(s.API.Token)
	Equal(t, "an exact id", v.search("AB").address, "order?id=AB")
	v.search("aB").says(http.StatusOK, "Order AB", "Order ab", "Orders whose id begins with this", "AB", "Ab-2", "ab")
	refunds := v.search("r1").says(http.StatusOK, "Refund R1 from hmac, of order", "Refund R1 from hmac, of order")
	Equal(t, "the way back", v.get(refunds.find(`href="/console/(order\?[^"]+)"`)).find(`class="back" href="/console/([^"]+)"`), "search?q=r1")
}
