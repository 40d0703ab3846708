package jsonfield_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tillwire/tillwire/internal/provider/jsonfield"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

var readers = map[string]func(jsonfield.Object) string{
	"Text":     func(o jsonfield.Object) string { return o.Text("x") },
	"ID":       func(o jsonfield.Object) string { return o.ID("x") },
	"Link":     func(o jsonfield.Object) string { return o.Link("x") },
	"Currency": func(o jsonfield.Object) string { return o.Currency("x") },
	"Bool":     func(o jsonfield.Object) string { return fmt.Sprint(o.Bool("x")) },
	"Count":    func(o jsonfield.Object) string { return fmt.Sprint(o.Count("x")) },
	"UnixTime": func(o jsonfield.Object) string { return fmt.Sprint(o.UnixTime("x")) },
	"Time":     func(o jsonfield.Object) string { return fmt.Sprint(o.Time("x")) },
	"Object":   func(o jsonfield.Object) string { return o.Object("x").Text("y") },
	"Objects":  func(o jsonfield.Object) string { return fmt.Sprint(len(o.Objects("x", 3))) },
}

const notACount = "x is not an integer from 0 to 2^53-1"

// Each row is a reader, the JSON of the field x, and the value or else the complaint.
var readings = [][3]string{
	{"Text", `"caf\u00e9 \ud83d\ude00 a\/b"`, "café 😀 a/b"},
	{"Text", `null`, ""},
	{"Text", `5`, "x is not a string"},
	{"ID", `12345678901234567890123`, "12345678901234567890123"},
	{"ID", `"007"`, "007"},
	{"ID", `"\ufffd"`, "\uFFFD"},
	{"ID", `"\ud83d\u0041"`, "x holds half a surrogate pair"},
	{"ID", `1e3`, "x is neither a string nor an integer"},
	{"ID", `true`, "x is neither a string nor an integer"},
	{"Link", `{"id":"pi_1"}`, "pi_1"},
	{"Link", `"pi_1"`, "pi_1"},
	{"Currency", `"uSd"`, "USD"},
	{"Currency", `"US$"`, "x is not a three-letter code"},
	{"Bool", `true`, "true"},
	{"Bool", `"true"`, "x is neither true nor false"},
	{"Count", `9007199254740991`, "9007199254740991"},
	{"Count", `9007199254740992`, notACount},
	{"Count", `-1`, notACount},
	{"Count", `50.00`, notACount},
	{"Count", `"5000"`, notACount},
	{"Count", `1,"x":5000`, "x appears twice"},
	{"Count", `null,"\u0078":5000`, "x appears twice"},
	{"Count", `1,"y":1,"y":2`, "1"},
	{"UnixTime", `2`, "2000000"},
	{"UnixTime", `1800000000000`, "x is not a time in Unix seconds"},
	{"Time", `"1970-01-01t05:00:01.5+05:00"`, "1500000"},
	{"Time", `"0001-01-01T00:00:00Z"`, "0"},
	{"Time", `"2027-01-05T10:00:00"`, "x is not an RFC 3339 time"},
	{"Object", `{"y":"z"}`, "z"},
	{"Object", `[]`, ""},
	{"Object", `[null]`, "x is not an object"},
	{"Object", `{"y":1}`, "x.y is not a string"},
	{"Objects", `[{},{}]`, "2"},
	{"Objects", `[{},{},{},{}]`, "x has more than 3 items"},
	{"Objects", `{}`, "x is not an array"},
	{"Objects", `[{},"ch_1"]`, "x.1 is not an object"},
}

func TestObjectReadsStrictly(t *testing.T) {
	for _, row := range readings {
		object, err := jsonfield.Parse([]byte("\uFEFF {\"x\": " + row[1] + "}\r\n"))
		Must(t, err)
		got := readers[row[0]](object)
		if object.Err() != nil {
			got = object.Err().Error()
		}
		Equal(t, row[0]+" of "+row[1], got, row[2])
	}
}

func TestABodyIsOneJSONObject(t *testing.T) {
	for body, want := range map[string]string{
		"": "body is not JSON", `{"a":1`: "body is not JSON", "{}{}": "body is not JSON", "[{}]": "body is not a JSON object",
		strings.Repeat("[", 1<<20):                    "body is nested more than 200 levels deep",
		`{` + strings.Repeat(`"":0,`, 1000) + `"":0}`: "body has more than 1000 fields",
	} {
		_, err := jsonfield.Parse([]byte(body))
		Equal(t, fmt.Sprintf("%.10s", body), fmt.Sprint(err), want)
	}
}

// What Object reads without complaint, encoding/json reads the same.
func FuzzObject(f *testing.F) {
	for _, row := range readings {
		f.Add([]byte(`{"x":` + row[1] + `}`))
	}
	hostile.AddJSON(f, `{"x":{"y":"z"}}`, `{"x":1}`)
	f.Fuzz(func(t *testing.T, body []byte) {
		var fields map[string]json.RawMessage
		oracleErr := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &fields)
		for name, read := range readers {
			var object jsonfield.Object
			var got string
			var err error
			hostile.Usual.Check(t, name, len(body), func() {
				if object, err = jsonfield.Parse(body); err == nil {
					got = read(object)
				}
			})
			if err != nil {
				return
			}
			if object.Err() != nil || !object.Has("x") || !utf8.Valid(body) {
				continue
			}
			Must(t, oracleErr)
			switch name {
			case "Text":
				var want string
				Must(t, json.Unmarshal(fields["x"], &want))
				Equal(t, name, got, want)
			case "Count":
				var want int64
				Must(t, json.Unmarshal(fields["x"], &want))
				Equal(t, name, got, strconv.FormatInt(want, 10))
			}
		}
	})
}
