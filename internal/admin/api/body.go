package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/tidwall/gjson"
)

// The router builds every value of a body, and an error for each wrong one, before it applies a schema's limits. These
// come first. They leave out what is inside a fiscal detail, which has limits of its own.
const (
	maxBodyValues = 12_000 // 800 imported orders have up to 10,400
	maxBodyDepth  = 8

	maxErrors    = 100
	maxEchoBytes = 256
)

var errBodyShape = fmt.Errorf("has more than %d values or %d levels of nesting, apart from fiscal details", maxBodyValues, maxBodyDepth)

var jsonFormat = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshalBody}

var formats = map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat}

// unmarshalBody is called twice for a request: for the generic value that is validated, and for the route's own type.
func unmarshalBody(body []byte, target any) error {
	if !json.Valid(body) {
		return json.Unmarshal(body, target) // which says what is wrong, and builds nothing
	}
	var o outline
	if !o.add(gjson.ParseBytes(body), 0) {
		return errBodyShape
	}
	if _, generic := target.(*any); generic {
		body = o.text
	}
	return json.Unmarshal(body, target)
}

// An outline is a body with 0 in place of each fiscal detail. The schema lets a detail be anything.
type outline struct {
	text   []byte
	values int
}

// add appends a value, and reports whether the body is still within the limits.
func (o *outline) add(value gjson.Result, depth int) (within bool) {
	o.values++
	within = o.values <= maxBodyValues && depth <= maxBodyDepth
	if !within || value.Type != gjson.JSON {
		o.text = append(o.text, value.Raw...)
		return within
	}
	o.text = append(o.text, value.Raw[0])
	end, separator := "]", ""
	if value.IsObject() {
		end = "}"
	}
	value.ForEach(func(name, inner gjson.Result) bool {
		o.text, separator = append(o.text, separator...), ","
		if value.IsObject() {
			o.text = append(append(o.text, name.Raw...), ':')
		}
		if name.Str == "detail" {
			inner = gjson.Parse("0")
		}
		within = o.add(inner, depth+1)
		return within
	})
	o.text = append(o.text, end...)
	return within
}

// The router repeats the whole object in the error for each of its unknown fields, so a response could be thousands of
// times the size of its request.
func init() {
	newError := huma.NewError
	huma.NewError = func(status int, message string, problems ...error) huma.StatusError {
		problems = problems[:min(len(problems), maxErrors)]
		for _, problem := range problems {
			detail, ok := errors.AsType[*huma.ErrorDetail](problem)
			if !ok {
				continue
			}
			if detail.Message == errBodyShape.Error() {
				status = http.StatusUnprocessableEntity
			}
			shorten(detail)
		}
		return newError(status, message, problems...)
	}
}

func shorten(detail *huma.ErrorDetail) {
	detail.Location = detail.Location[:min(len(detail.Location), maxEchoBytes)]
	detail.Message = detail.Message[:min(len(detail.Message), maxEchoBytes)]
	switch value := detail.Value.(type) {
	case map[string]any, []any:
		detail.Value = nil
	case string:
		detail.Value = value[:min(len(value), maxEchoBytes)]
	}
}
