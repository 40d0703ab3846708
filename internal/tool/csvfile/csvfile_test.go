package csvfile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/tool/csvfile"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// read returns a file's rows, or else its problems.
func read(text string) string {
	file, err := csvfile.Open(strings.NewReader(text), csvfile.Columns{Required: []string{"order_id", "amount"}, Optional: []string{"paid_at"}})
	if err != nil {
		return err.Error()
	}
	var rows []string
	var problems csvfile.Problems
	err = file.Each(&problems, func(row *csvfile.Row) {
		rows = append(rows, fmt.Sprint(row.ID("order_id", payment.CheckOrderID), " ", row.Amount("amount")))
		if at := row.Time("paid_at"); !at.IsZero() {
			rows = append(rows, at.Format(time.RFC3339))
		}
	})
	if err = errors.Join(problems.Err(), err); err != nil {
		return err.Error()
	}
	return strings.Join(rows, ", ")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "order_id,amount\nA-1,5000\nÅ 2,0\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	Must(t, err)
	for name, text := range map[string]string{
		"clean":                      clean,
		"a byte-order mark and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16 with tabs":           utf16,
		"semicolons":                 "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"a title":                    "Orders, \"all\" of them\n\n,\n" + clean,
		"empty rows":                 "order_id,amount\n\nA-1,5000\n , \nÅ 2,0",
		"other columns":              "Note,AMOUNT,Order ID,\n\"a, b;\nc\",5000,A-1,\n\xe9,0,Å 2,,\n",
		"spaces and quotes":          "\"order_id\", \"amount\"\n A-1 , \"5000\"\nÅ 2,\u00a00\n",
		"two exports in one file":    "order_id,amount\nA-1,5000\norder_id,amount\nÅ 2,0\n",
	} {
		Equal(t, name, read(text), "A-1 5000, Å 2 0")
	}
}

func TestATimeIsReadInTheFormsThatDatabasesWrite(t *testing.T) {
	for _, text := range []string{
		"2027-01-31T09:00:00Z", "2027-01-31t10:00:00+01:00", "2027-01-31 09:00:00.25+00", "2027-01-31 04:00:00 -0500",
		"2027-01-31 09:00:00 UTC", "2027/01/31 09:00", "1801386000",
	} {
		Equal(t, text, read("order_id,amount,paid_at\nA,1,"+text), "A 1, 2027-01-31T09:00:00Z")
	}
}

func TestADecimalIsReadWithEitherMarkUnlessThatIsAmbiguous(t *testing.T) {
	for text, want := range map[string]string{
		"52": "52000000", "-.11": "-110000", "1.250": "1250000", "30,00": "30000000", "1,250.00": "1250000000", "-1.250,5": "-1250500000",
		"1,250": "is ambiguous", "$5": "is not an amount", "-": "is not an amount", "1e3": "is not an amount", "0.0000001": "is not an amount",
	} {
		file, err := csvfile.Open(strings.NewReader("id;gross\n1;"+text), csvfile.Columns{Required: []string{"id", "net|gross"}})
		Must(t, err)
		var problems csvfile.Problems
		var got int64
		Must(t, file.Each(&problems, func(row *csvfile.Row) { got = row.Decimal("gross") }))
		if err := problems.Err(); err != nil {
			Contains(t, text, err.Error(), want)
		} else {
			Equal(t, text, fmt.Sprint(got), want)
		}
	}
}

func TestAProblemNamesItsLineItsColumnAndItsCause(t *testing.T) {
	const header = "Old orders\norder_id,amount,paid_at\n\n"
	for text, want := range map[string]string{
		header + "A,50.00":                        `line 4, column amount: "50.00" has a decimal point`,
		header + `A,"5,000"`:                      `line 4, column amount: "5,000" has a decimal point or a separator`,
		header + "A,-1":                           `line 4, column amount: "-1" is not a whole number`,
		header + "A,9007199254740992":             "from 0 to 2^53-1",
		header + "A,1,01/02/2027":                 `line 4, column paid_at: "01/02/2027" is ambiguous`,
		header + "A,1,2027-02-30":                 "line 4, column paid_at",
		header + "8.81556E+15,1":                  "line 4, column order_id: \"8.81556E+15\" looks like an id that a spreadsheet has rounded",
		header + "caf\xe9,1":                      "line 4, column order_id: it is not UTF-8",
		header + "A,5,000,2027-01-01":             "line 4: the row has 4 cells and the header 3",
		header + "A,1\n\"B,1\nC,1":                "line 5: extraneous or missing \"",
		header + "A,x\nB,1\nC,y":                  "USD\nline 6, column amount",
		header + strings.Repeat("A,x\n", 100):     "\nthere may be more",
		header + `"` + strings.Repeat("A\n", 1e6): "longer than 1 MiB",
		"Title\norder_id,total\nA,1":              "line 2: the header lacks these columns: amount",
		"order_id,amount,Amount\nA,1,2":           "line 1, column amount: the header has it twice",
		"order_id,amount,note\rA,1,x\r":           "CR alone",
		"A,5000\n":                                "line 1: there is no header",
		"":                                        "line 1: there is no header",
	} {
		Contains(t, text[:min(len(text), 80)], read(text), want)
	}
}
