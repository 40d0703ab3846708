package match

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/provider/providertest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestPublicReportsAreRead(t *testing.T) {
	const adyen, stripe = "provider: adyen, capture: automatic", "provider: stripe"
	for name, sample := range map[string]struct{ keys, want string }{
		"adyen-settlement-details-balanced":  {adyen, "capture 100 USD; fees [{24 USD}], payouts [{76 USD}]"},
		"adyen-settlement-details-reversals": {adyen, "refund -100 USD, chargeback 5200 USD, chargeback -100 USD; fees [{391 USD}], payouts [{403 USD}]"},
		"adyen-payment-accounting":           {adyen, "capture 1040 USD, chargeback -1 ; fees [{1132 USD}], payouts []"},
		"stripe-payout-reconciliation":       {stripe, "capture 3000 USD, chargeback -3000 USD; fees [{1620 USD}], payouts []"},
		"stripe-balance-change-default":      {stripe, "lacks these columns: payment_intent_id or charge_id"},
		"paypal-activity":                    {adyen, "the header lacks these columns: Psp Reference"},
	} {
		e, _ := providertest.Endpoint(t, sample.keys)
		var result Result
		var rows []string
		err := Matcher{Formats: e.Reports}.read(bytes.NewReader(providertest.PublicPayload(t, "settlement/gpl/"+name+".csv")), &result, func(fields ...string) {
			row := entryOfFields(fields)
			rows = append(rows, fmt.Sprint(row.kind, " ", row.amount, " ", row.currency))
		})
		Contains(t, name, fmt.Sprintf("%s; fees %v, payouts %v; %v", strings.Join(rows, ", "), result.Fees, result.Payouts, err), sample.want)
	}
}
