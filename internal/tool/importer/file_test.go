package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tillwire/tillwire/internal/tool/importer"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const header = "order_id,amount,currency,source,payment_id,captured,refunded,paid_at\n"

func contents(t *testing.T, text string) string {
	file, err := importer.Read(t.Context(), strings.NewReader(text))
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	return fmt.Sprintf("%+v", file.Contents)
}

func TestAnOrdersRowsMeetWhereverTheyAre(t *testing.T) {
	const orders = 40_000 // more than are sorted in memory
	var text strings.Builder
	text.WriteString(header)
	for _, half := range []string{"a", "b"} {
		for i := range orders {
			fmt.Fprintf(&text, "%d,10,usd,stripe,%s%d,5,1\n", i, half, i)
		}
	}
	text.WriteString("7,10,USD,Stripe,a7,5,1\ndeposit,500,JPY,stripe,d,100\nhold,500,JPY,stripe,h,0\nunpaid,500,JPY\nfree,0,JPY,stripe,f,0\n")
	Equal(t, "the contents", contents(t, text.String()), "{Orders:40004 Payments:80003 Paid:40001 PartlyPaid:1 Unpaid:2 Currencies:["+
		"{Currency:JPY Orders:4 Amount:1500 Captured:100 Refunded:0} {Currency:USD Orders:40000 Amount:400000 Captured:400000 Refunded:80000}] IgnoredColumns:[]}")
}

func TestAFileThatContradictsItselfIsRefused(t *testing.T) {
	const first = header + "A,5000,USD,stripe,pi_1,5000,0\n"
	var many strings.Builder
	for i := range 101 {
		fmt.Fprintf(&many, "A,5000,USD,stripe,%d,1\n", i)
	}
	for text, want := range map[string]string{
		first + "A,4000,USD,stripe,pi_2,0":                  "line 3, column amount: line 2 gives this order the amount 5000",
		first + "A,5000,EUR":                                "line 3, column currency: line 2 has this order in USD",
		first + "A,5000,USD,stripe,pi_1,5000,700":           "line 3, column payment_id: line 2 has this payment with other totals",
		first + "B,5000,USD,STRIPE,pi_1,5000":               "line 3, column payment_id: line 2 gives this payment to the order A",
		first + "B,5000,USD,stripe,,5000":                   "line 3, column payment_id: it is missing",
		first + "B,5000,USD,,,,,2023-01-01":                 "line 3, column source: it is missing",
		first + "B,5000,USD,stripe,pi_2":                    "line 3, column captured: it is empty",
		first + "B,5000,USD,stripe,pi_2,10,20":              "line 3, column refunded: 20 is more than the 10",
		first + "B,5000,$":                                  "line 3, column currency",
		first + "Total,,":                                   "line 3, column amount: it is empty",
		header + many.String():                              "line 102, column order_id: the order has more than 100 payments",
		"order_id,amount,currency,source,charge,captured\n": "line 1, column payment_id: the header has no such column",
	} {
		Contains(t, want, contents(t, text), want)
	}
}
