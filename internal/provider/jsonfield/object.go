// Package jsonfield reads the fields of a provider's JSON strictly, with errors that never quote a value.
package jsonfield

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// These keep memory in proportion to the body, whatever its shape.
const (
	MaxDepth  = 200  // a validator's stack grows with the depth
	MaxItems  = 1000 // the usual limit for [Object.Objects]
	maxFields = 1000 // of an object that is read
)

const (
	// The library's error quotes a wrong time twice, at up to four bytes for each.
	maxTimeBytes = 100
	// No amount needs more.
	maxDecimalBytes = 40
	// The last second of the year 9999. A larger time is most likely in milliseconds.
	maxUnixSeconds = 253402300799
)

var surrogateEscape = regexp.MustCompile(`(?i)\\ud[89a-f]`)

// An Object reads the fields of a JSON object strictly. An absent field and null give the zero value. A
// field of the wrong kind gives it too, and the first such is kept for [Object.Err], so that an adapter
// can read on and check once. Errors name the field and never quote its value.
type Object struct {
	path   string
	raw    string
	fields []field
	err    *error
}

// A field's value stays JSON until it is asked for, which most never are.
type field struct{ name, raw string }

// Parse reads a body that must be one JSON object.
func Parse(body []byte) (Object, error) {
	body = withoutBOM(body)
	if DeeperThan(body, MaxDepth) {
		return Object{}, fmt.Errorf("body is nested more than %d levels deep", MaxDepth)
	}
	if !gjson.ValidBytes(body) {
		return Object{}, errors.New("body is not JSON")
	}
	root := gjson.ParseBytes(body)
	if !root.IsObject() {
		return Object{}, errors.New("body is not a JSON object")
	}
	o := newObject("", root, new(error))
	return o, o.Err()
}

// DeeperThan reports whether JSON is nested more than so many levels deep. It allocates nothing, and takes any bytes.
func DeeperThan(body []byte, most int) bool {
	if bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) <= most { // nearly always, and quick to count
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(body) && depth <= most; i++ {
		switch c := body[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > most
}

// Peek reads the object at a dotted path without checking that the body is JSON.
func Peek(body []byte, path string) Object {
	return newObject(path+".", gjson.GetBytes(withoutBOM(body), path), new(error))
}

// Absent returns an object without fields.
func Absent() Object { return Object{err: new(error)} }

func withoutBOM(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\uFEFF")) }

func newObject(path string, value gjson.Result, err *error) Object {
	o := Object{path: path, raw: value.Raw, err: err}
	if !value.IsObject() {
		return o
	}
	// Most objects fit the stack. A larger one is counted first, so that its index is allocated once.
	var few [64]field
	switch count := index(value, few[:]); {
	case count <= len(few):
		o.fields = slices.Clone(few[:count])
	case count <= maxFields:
		o.fields = make([]field, count)
		index(value, o.fields)
	case *err == nil:
		*err = fmt.Errorf("%s has more than %d fields", cmp.Or(strings.TrimSuffix(path, "."), "body"), maxFields)
	}
	return o
}

// index stores as many of an object's fields as fit, and counts them up to one past the limit.
func index(object gjson.Result, fields []field) (count int) {
	object.ForEach(func(name, value gjson.Result) bool {
		if count < len(fields) {
			fields[count] = field{name.Str, value.Raw}
		}
		count++
		return count <= maxFields
	})
	return count
}

// Err returns the first complaint about this object or any read from it.
func (o Object) Err() error { return *o.err }

// Raw returns the object as it was written.
func (o Object) Raw() json.RawMessage { return json.RawMessage(o.raw) }

// Fail records a complaint about a field.
func (o Object) Fail(name, complaint string) {
	if *o.err == nil {
		*o.err = fmt.Errorf("%s%s %s", o.path, name, complaint)
	}
}

// find returns a field's value as JSON, or nothing for null. It and get refuse what JSON readers disagree on, since
// the sender's may have seen another value.
func (o Object) find(name string) (raw string) {
	for i := range o.fields {
		if o.fields[i].name != name {
			continue
		}
		if raw != "" {
			o.Fail(name, "appears twice")
		}
		raw = o.fields[i].raw
	}
	if raw == "null" {
		return ""
	}
	return raw
}

// get decodes a value, which copies a string that has escapes.
func (o Object) get(name string) gjson.Result {
	value := gjson.Parse(o.find(name))
	if strings.Contains(value.Str, "\uFFFD") && surrogateEscape.MatchString(value.Raw) {
		o.Fail(name, "holds half a surrogate pair")
	}
	return value
}

// Names returns the names of the object's fields.
func (o Object) Names() []string {
	names := make([]string, len(o.fields))
	for i, field := range o.fields {
		names[i] = field.name
	}
	return names
}

// Has reports whether a field is present and not null.
func (o Object) Has(name string) bool { return o.find(name) != "" }

// HasObject reports whether a field holds an object.
func (o Object) HasObject(name string) bool { return strings.HasPrefix(o.find(name), "{") }

// HasID reports whether a field holds an integer, or a string that is not empty. It never complains.
func (o Object) HasID(name string) bool {
	return slices.ContainsFunc(o.fields, func(f field) bool {
		return f.name == name && (f.raw != `""` && strings.HasPrefix(f.raw, `"`) || f.raw != "" && strings.TrimLeft(f.raw, "-0123456789") == "")
	})
}

// Require complains about each of the fields that is absent.
func (o Object) Require(names ...string) {
	for _, name := range names {
		if !o.Has(name) {
			o.Fail(name, "is missing")
		}
	}
}

// Object returns a nested object. An empty array is an empty object, as PHP writes one.
func (o Object) Object(name string) Object {
	value := o.get(name)
	if value.Exists() && !value.IsObject() && (!value.IsArray() || value.Get("0").Exists()) {
		o.Fail(name, "is not an object")
	}
	return newObject(o.path+name+".", value, o.err)
}

// Objects returns the objects in an array. It counts them before it builds any, and refuses more than the most given.
func (o Object) Objects(name string, most int) []Object {
	value := o.get(name)
	count := int(value.Get("#").Int())
	switch {
	case !value.Exists():
		return nil
	case !value.IsArray():
		o.Fail(name, "is not an array")
		return nil
	case count > most:
		o.Fail(name, fmt.Sprintf("has more than %d items", most))
		return nil
	}
	objects := make([]Object, 0, count)
	value.ForEach(func(_, item gjson.Result) bool {
		position := strconv.Itoa(len(objects))
		if !item.IsObject() {
			o.Fail(name+"."+position, "is not an object")
			return false
		}
		objects = append(objects, newObject(o.path+name+"."+position+".", item, o.err))
		return true
	})
	return objects
}

// Texts returns the strings in an array, and refuses more than the most given.
func (o Object) Texts(name string, most int) (texts []string) {
	value := o.get(name)
	if value.Exists() && (!value.IsArray() || value.Get("#").Int() > int64(most)) {
		o.Fail(name, fmt.Sprintf("is not an array of up to %d items", most))
		return nil
	}
	for _, item := range value.Array() {
		if texts = append(texts, item.Str); item.Type != gjson.String {
			o.Fail(name, "has an item that is not a string")
		}
	}
	return texts
}

// Text returns a string.
func (o Object) Text(name string) string {
	value := o.get(name)
	if value.Exists() && value.Type != gjson.String {
		o.Fail(name, "is not a string")
	}
	return value.Str
}

// ID returns an id that is a string, or an integer of any size.
func (o Object) ID(name string) string {
	value := o.get(name)
	if value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".eE") {
		return value.Raw
	}
	if value.Exists() && value.Type != gjson.String {
		o.Fail(name, "is neither a string nor an integer")
	}
	return value.Str
}

// Link returns the id of another object, which a field holds bare or expanded into that object.
func (o Object) Link(name string) string {
	if o.HasObject(name) {
		return o.Object(name).ID("id")
	}
	return o.ID(name)
}

// Bool returns a boolean.
func (o Object) Bool(name string) bool {
	value := o.get(name)
	if value.Exists() && !value.IsBool() {
		o.Fail(name, "is neither true nor false")
	}
	return value.Type == gjson.True
}

// Count returns an integer from 0 to 2^53-1, such as an amount. It never goes through a float.
func (o Object) Count(name string) int64 {
	value := o.get(name)
	if !value.Exists() {
		return 0
	}
	count, err := strconv.ParseInt(value.Raw, 10, 64)
	if err != nil || count < 0 || count > payment.MaxAmount {
		o.Fail(name, "is not an integer from 0 to 2^53-1")
		return 0
	}
	return count
}

// Currency returns a currency code in upper case.
func (o Object) Currency(name string) string {
	code, ok := money.Code(o.Text(name))
	if !ok && o.Has(name) {
		o.Fail(name, "is not a three-letter code")
	}
	return code
}

// Decimal returns an amount that is written in major units, as in "-10.99" or ".5", with its currency from another field.
func (o Object) Decimal(name, currencyName string) money.Amount {
	o.Require(name, currencyName)
	currency := o.Currency(currencyName)
	text, negative := strings.CutPrefix(o.Scalar(name), "-")
	if strings.HasPrefix(text, ".") {
		text = "0" + text[:min(len(text), maxDecimalBytes)]
	}
	units, err := money.Parse(text[:min(len(text), maxDecimalBytes+1)], currency)
	switch {
	case len(text) > maxDecimalBytes || units > payment.MaxAmount:
		o.Fail(name, "is too large")
		units = 0
	case err != nil:
		o.Fail(name, err.Error())
	case negative:
		units = -units
	}
	return money.Amount{Units: units, Currency: currency}
}

// Lenient returns a copy whose complaints are its own. It is for fields that can only explain an amount, and are no reason to
// quarantine a payment.
func (o Object) Lenient() Object {
	o.err = new(error)
	return o
}

// UnixTime reads Unix seconds, and returns microseconds as facts hold them.
func (o Object) UnixTime(name string) int64 {
	seconds := o.Count(name)
	if seconds > maxUnixSeconds {
		o.Fail(name, "is not a time in Unix seconds")
		return 0
	}
	return time.Unix(seconds, 0).UnixMicro()
}

// Time reads an RFC 3339 time, and returns Unix microseconds as facts hold them.
func (o Object) Time(name string) int64 {
	if !o.Has(name) {
		return 0
	}
	text := o.Text(name)
	at, err := time.Parse(time.RFC3339, strings.ToUpper(text[:min(len(text), maxTimeBytes)]))
	if err != nil || len(text) > maxTimeBytes {
		o.Fail(name, "is not an RFC 3339 time")
		return 0
	}
	return max(at.UnixMicro(), 0)
}
