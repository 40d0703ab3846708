package jsonfield

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// Follow goes down a path of names, and returns the object that holds its last one, and that name. In an
// array, a name is a position from 0.
func (o Object) Follow(path []string) (holder Object, name string) {
	last := len(path) - 1
	for step, name := range path[:last] {
		value := o.get(name)
		if !value.IsArray() {
			o = o.Object(name)
			continue
		}
		o = Object{path: o.path + name + ".", err: o.err}
		if position, err := strconv.ParseUint(path[step+1], 10, 32); err == nil { // only that item is looked at
			if item := value.Get(strconv.FormatUint(position, 10)); item.Exists() {
				o.fields = []field{{strconv.FormatUint(position, 10), item.Raw}}
			}
		}
	}
	return o, path[last]
}

// Scalar returns a string, or a number or a boolean as it was written.
func (o Object) Scalar(name string) string {
	switch value := o.get(name); value.Type {
	case gjson.String:
		return value.Str
	case gjson.JSON:
		o.Fail(name, "is an object or an array")
		return ""
	default:
		return value.Raw
	}
}
