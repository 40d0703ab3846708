package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAcceptingTwoReviewsOfOneOrderDoesWhatItsPreviewSays(t *testing.T) {
	s := newSystem(t).start()
	s.register("A", "B", "spare")
	s.send("hmac", part("A", "", 4900), part("A", "rest", 100), part("B", "", 4900), part("B", "rest", 100))
	s.drain()
	v := s.signIn(s.API.Token)
	page := "decide?action=accept"
	for order, reasons := range map[string][]string{"A": {"forbidden_transition", "underpaid"}, "B": {"underpaid", "forbidden_transition"}} {
		v.press(v.get(paymentPage(order+"rest")+"&to=spare"), "move").says(http.StatusOK, "counts for order spare")
		for _, reason := range reasons {
			open, err := s.API.Reviews(t.Context(), admin.ReviewFilter{OrderID: order, Reason: reason}, admin.Page{})
			Must(t, err)
			Equal(t, order+"'s reviews of "+reason, len(open.Data), 1)
			page += "&id=" + open.Data[0].ID
		}
	}
	s.drain()
	events := Count(t, s.Database, "events")

	writer, err := Connect(t, s.Database).Begin(t.Context())
	Must(t, err)
	defer writer.Conn().Close(t.Context())
	_, err = writer.Exec(t.Context(), `SELECT FROM orders, payments FOR UPDATE`)
	Must(t, err)
	preview := v.get(page).says(http.StatusOK, "Accept 3 reviews?", "Left out: 1")
	Must(t, writer.Rollback(t.Context()))
	Equal(t, "events after the preview", Count(t, s.Database, "events"), events)

	outcomes := func(p webPage) string {
		_, table, _ := strings.Cut(p.body, "<tbody>")
		table, _, _ = strings.Cut(table, "</tbody>")
		return table
	}
	done := v.press(preview, "accept").says(http.StatusOK, "Accepted 3 reviews", "goes from paid to pending", "goes from pending to paid")
	Equal(t, "the outcomes", outcomes(done), outcomes(preview))
	s.drain()
	Equal(t, "shipments", s.ships("A")+s.ships("B"), 2)
}

func TestAnAttachmentOfTheFirstReleaseIsNotDenied(t *testing.T) {
	s := newSystem(t).start()
	s.register("A")
	s.send("hmac", paid("typo"))
	review, v := "review?id="+s.review("typo"), s.signIn(s.API.Token)
	v.press(v.get(review+"&to=A"), "attach")
	s.drain()
	Exec(t, s.Database, `UPDATE orders SET memory = '{}' WHERE id = 'typo'`) // it noted the decision only on the other order
	NotContains(t, "the closed review", v.get(review).says(http.StatusOK, "Closed", "attached to another order").text(), "Nobody decided")
}
