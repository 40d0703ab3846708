package click

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
)

const (
	actionPrepare  = "0"
	actionComplete = "1"

	maxBodyBytes = 16 << 10
	maxFields    = 100 // Click sends 11
)

// sign_time names no zone. Uzbekistan has one, and no summer time.
var tashkent = time.FixedZone("Asia/Tashkent", 5*60*60)

// A request is a Prepare or a Complete whose fields are all well formed.
type request struct {
	form      url.Values // as received, which is what is signed
	id        int64      // Click's, of the attempt
	paydocID  int64      // not signed
	order     string
	amount    int64 // -1 for one that no order can have, such as a part of a tiyin
	prepareID int64
	declined  bool // not signed
	signedAt  time.Time
}

// parse is strict, because the signed text has no separators: the less that a field may hold, the less
// can be shifted into it from its neighbours.
func (a *adapter) parse(body []byte) (r request, ok bool) {
	if len(body) > maxBodyBytes || bytes.Count(body, []byte("&")) >= maxFields {
		return r, false
	}
	form, err := url.ParseQuery(string(body))
	ok = err == nil
	text := func(name string) string {
		ok = ok && len(form[name]) == 1 && form.Get(name) != ""
		return form.Get(name)
	}
	integer := func(name string) int64 {
		number, err := strconv.ParseInt(text(name), 10, 64)
		ok = ok && err == nil && strconv.FormatInt(number, 10) == form.Get(name)
		return number
	}

	r = request{form: form, id: integer("click_trans_id"), paydocID: integer("click_paydoc_id"), order: text("merchant_trans_id")}
	service, outcome := integer("service_id"), integer("error")
	r.declined = outcome < 0
	if integer("action"); form.Get("action") == actionComplete {
		r.prepareID = integer("merchant_prepare_id")
	}
	text("sign_string")
	if r.amount, err = money.Parse(text("amount"), currency); err != nil {
		r.amount, ok = -1, ok && !errors.Is(err, money.ErrNotDecimal)
	}
	r.signedAt, err = time.ParseInLocation(time.DateTime, text("sign_time"), tashkent)
	return r, ok && err == nil && len(form.Get("sign_time")) == len(time.DateTime) && service == a.settings.ServiceID && outcome <= 0
}

func (r request) payment() string { return strconv.FormatInt(r.id, 10) }

// sign hashes the fields exactly as they came: "1000" and "1000.00" have different signatures.
func sign(form url.Values, secret string) string {
	signed := form.Get("click_trans_id") + form.Get("service_id") + secret + form.Get("merchant_trans_id")
	if form.Get("action") == actionComplete {
		signed += form.Get("merchant_prepare_id")
	}
	sum := md5.Sum([]byte(signed + form.Get("amount") + form.Get("action") + form.Get("sign_time")))
	return hex.EncodeToString(sum[:])
}
