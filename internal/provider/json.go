package provider

import (
	"encoding/json"
	"strconv"
	"time"
)

// JSON builds an object whose field names depend on settings, for simulated messages. Each method sets a field and returns the object.
type JSON map[string]json.RawMessage

// Text sets a string.
func (j JSON) Text(name, value string) JSON {
	j[name], _ = json.Marshal(value) // a string always encodes
	return j
}

// Number sets an integer.
func (j JSON) Number(name string, value int64) JSON {
	j[name] = strconv.AppendInt(nil, value, 10)
	return j
}

// Bool sets a boolean.
func (j JSON) Bool(name string, value bool) JSON {
	j[name] = strconv.AppendBool(nil, value)
	return j
}

// Object sets a nested object.
func (j JSON) Object(name string, value JSON) JSON {
	j[name] = value.Bytes()
	return j
}

// List sets an array of objects.
func (j JSON) List(name string, values ...JSON) JSON {
	j[name], _ = json.Marshal(append([]JSON{}, values...)) // as in Bytes
	return j
}

// Time sets a time in RFC 3339.
func (j JSON) Time(name string, value time.Time) JSON {
	return j.Text(name, value.UTC().Format(time.RFC3339Nano))
}

// Bytes encodes the object, with its fields in the order of their names.
func (j JSON) Bytes() []byte {
	encoded, _ := json.Marshal(j) // the methods above put in only valid JSON
	return encoded
}
