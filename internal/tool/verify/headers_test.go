package verify_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tillwire/tillwire/internal/tool/verify"
)

func TestEveryFormReadsTheSame(t *testing.T) {
	const plain = "Host: shop:8080\nStripe-Signature: t=1,v1=ab==\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"plain":           plain,
		"from Windows":    "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":          utf16,
		"lower case":      strings.ToLower(plain),
		"from a page":     "\n  Host :\u00a0shop:8080  \n\n  Stripe-Signature:t=1,v1=ab==",
		"a whole request": "POST /webhooks/stripe HTTP/1.1\r\n" + plain + "\r\n{\"id\": 1}",
		"HTTP/2":          ":method: POST\n:path: /webhooks/stripe\n" + plain,
		"an empty header": "Accept:\n" + plain + "Cookie:",
		"curl -v":         "* Connected\n> POST / HTTP/1.1\n> Host: shop:8080\n> Stripe-Signature: t=1,v1=ab==\n> \n< HTTP/1.1 400\n< Host: other\n",
		"a curl command":  "curl 'http://shop/' \\\n  -H 'Host: shop:8080' \\\n  --header \"Stripe-Signature: t=1,v1=ab==\" -d '{}'",
		"a table":         "host\tshop:8080\nstripe-signature\tt=1,v1=ab==\n",
		"a browser's":     ":method:\nPOST\nhost:\nshop:8080\nstripe-signature:\nt=1,v1=ab==\n",
		"with no colons":  "host\nshop:8080\nstripe-signature\nt=1,v1=ab==\n",
		"CGI":             "HTTP_HOST=shop:8080\nHTTP_STRIPE_SIGNATURE=\"t=1,v1=ab==\"\n",
		"JSON":            `{"host": "shop:8080", "stripe-signature": "t=1,v1=ab=="}`,
		"JSON lists":      `{"method": "POST", "headers": {"Host": ["shop:8080"], "Stripe-Signature": ["t=1,v1=ab=="]}}`,
		"HAR":             `[{"name": "Host", "value": "shop:8080"}, {"name": "Stripe-Signature", "value": "t=1,v1=ab=="}]`,
	} {
		header, err := verify.ParseHeaders([]byte(content))
		if got := strings.Join(append(header["Host"], header["Stripe-Signature"]...), " "); err != nil || got != "shop:8080 t=1,v1=ab==" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNoHeaderIsRefusedUnquoted(t *testing.T) {
	for content, want := range map[string]string{
		"\n":                   "it holds no header",
		"A: b\nBasic c2VjcmV0": "line 2 is not of the form Name: value",
		"{'a': 'b'}":           "it begins like JSON, but is not",
	} {
		if _, err := verify.ParseHeaders([]byte(content)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
