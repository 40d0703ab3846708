package click

import (
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

// A form that is taken has one value for each field, and is read as exactly the text that was signed. It
// verifies with its own signature, and not with that of another amount.
func FuzzParse(f *testing.F) {
	const prepare = "click_trans_id=7&service_id=41000&click_paydoc_id=8&merchant_trans_id=A-1&amount=1000.50&action=0" +
		"&error=0&error_note=Success&sign_time=2026-03-14+09%3A26%3A53&sign_string=x"
	for _, seed := range []string{
		prepare, prepare + "&amount=1", prepare + "&%zz", "", "{}",
		strings.Replace(prepare, "action=0", "action=1&merchant_prepare_id=12", 1),
		strings.Replace(prepare, "error=0", "error=-5017", 1),
		strings.Replace(prepare, "1000.50", "0.001", 1),
		strings.Replace(prepare, "id=7", "id=%2B07", 1),
		strings.Replace(prepare, "+09", "+9", 1),
		strings.Replace(prepare, "A-1", "%FF%00%22", 1),
	} {
		f.Add([]byte(seed))
	}
	for _, text := range hostile.Texts(maxBodyBytes - len(prepare)) {
		f.Add([]byte(text))
		for _, value := range []string{"1000.50", "A-1", "41000", "2026"} {
			f.Add([]byte(strings.Replace(prepare, value, text, 1)))
		}
	}
	const secret = "the secret"
	a := &adapter{settings: settings{ServiceID: 41000}}
	secrets := []signature.Secret{{Value: secret}}
	verify := func(form url.Values) error { return a.verify(secrets, []byte(form.Encode()), time.Now()) }

	f.Fuzz(func(t *testing.T, body []byte) {
		hostile.Usual.Check(t, "verify", len(body), func() { _ = a.verify(secrets, body, time.Now()) })
		require := func(what string, holds bool) {
			if !holds {
				t.Fatalf("it does not hold that %s", what)
			}
		}
		r, ok := a.parse(body)
		if !ok {
			require("it is refused as malformed", errors.Is(a.verify(secrets, body, time.Now()), signature.ErrMalformed))
			return
		}
		for name, read := range map[string]string{
			"click_trans_id": r.payment(), "click_paydoc_id": strconv.FormatInt(r.paydocID, 10), "service_id": "41000",
			"merchant_trans_id": r.order, "sign_time": r.signedAt.Format(time.DateTime),
		} {
			require(name+" is read as sent", strings.Join(r.form[name], "&") == read)
		}
		require("there is one amount", len(r.form["amount"]) == 1)
		require("the answer is JSON", json.Valid(r.reply(codeSuccess, 1).Body))

		r.form.Set("sign_string", sign(r.form, secret))
		if len(r.form.Encode()) < maxBodyBytes {
			require("its own signature verifies", verify(r.form) == nil)
			r.form.Set("amount", "1"+r.form.Get("amount"))
			require("another amount is a forgery", errors.Is(verify(r.form), signature.ErrMismatch))
		}
	})
}
