package adyen

import (
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// The event codes of an order that is paid in parts. Each part is a payment with its own AUTHORISATION.
const (
	orderOpened = "ORDER_OPENED"
	orderClosed = "ORDER_CLOSED"
)

// maxParts bounds how many payments one item can end.
const maxParts = 20

// A part is one of the payments that an ORDER_CLOSED lists.
type part struct {
	number, payment string
	amount          money.Amount // zero if it cannot be read
}

// abandonedParts returns the payments that Adyen gives back because their order was not completed. It may send no
// other item about them.
func (i item) abandonedParts(more unsigned) (parts []part) {
	if i.code != orderClosed || i.success != "false" {
		return nil
	}
	for n := range maxParts {
		p := part{number: strconv.Itoa(n + 1)}
		prefix := "order-" + p.number + "-"
		p.payment = more.additional.ID(prefix + "pspReference")
		if p.payment == "" || more.says(prefix+"success", "false") {
			continue
		}
		code, decimal, _ := strings.Cut(more.additional.Text(prefix+"paymentAmount"), " ") // such as "EUR 20.00"
		currency, isCode := money.Code(code)
		if units, err := money.Parse(decimal, currency); isCode && err == nil && units <= payment.MaxAmount {
			p.amount = money.Amount{Units: units, Currency: currency}
		}
		parts = append(parts, p)
	}
	return parts
}

// report ends the part. Its id is not signed, so only with Basic auth does a capture of it count as refunded.
func (p part) report(i item, more unsigned) payment.Report {
	facts := givenBack(p.amount, more)
	if more.authenticated {
		facts = append(facts, payment.FullRefund(i.reference))
	}
	return payment.Report{Payment: p.payment, Facts: facts}
}
