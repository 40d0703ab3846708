package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func (d diagnosis) changedBody() (Verdict, bool) {
	for how, body := range originals(d.Body) {
		if signer, found := d.signer(body); found {
			return Verdict{Cause: ChangedBody, Secret: signer.Env, Signed: body,
				Detail: fmt.Sprintf("%s is right, but the body was changed after it was signed. It matches %s.", cmp.Or(signer.Env, "The signature"), how),
				Fix: "If ingest rejected this request, something on the way rewrites bodies, or the sender signs other bytes than it " +
					"sends: have them passed on untouched. Otherwise only this copy was changed, by whatever saved it."}, true
		}
	}
	return Verdict{}, false
}

// A rewrite undoes one kind of change.
type rewrite struct {
	how   string
	apply func([]byte) []byte
}

// stages are applied in order, one rewrite of each or none.
var stages = [][]rewrite{
	{{"as UTF-8 without a byte order mark", WithoutBOM}},
	{
		{"with LF for CRLF", func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")) }},
		{"with CRLF for LF", func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) }},
		{"as compact JSON", indented("")},
		{"as JSON indented by two spaces", indented("  ")},
		{"as JSON indented by four spaces", indented("    ")},
		{"as JSON indented by tabs", indented("\t")},
		{"as JSON with a space after each comma and colon", spaced},
	},
	{
		{"with no needless escapes in its strings", escaping("", false)},
		{`with \u escapes for what is not ASCII`, escaping("", true)},
		{`with \/ for / and \u escapes for what is not ASCII`, escaping("/", true)},
		{`with \/ for /`, escaping("/", false)},
		{`with \u escapes for <, > and &`, escaping("<>&", false)},
	},
	{
		{"without the line end after it", func(b []byte) []byte { return bytes.TrimRight(b, " \r\n") }},
		{"with a line end after it", func(b []byte) []byte { return append(bytes.Clone(bytes.TrimRight(b, " \r\n")), '\n') }},
	},
}

// originals yields what a body may have been before an editor or a JSON library wrote it again, and how to
// get there from it. A rewrite that changes nothing is left out.
func originals(body []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var walk func(body []byte, stage int, how []string) bool
		walk = func(body []byte, stage int, how []string) bool {
			if stage == len(stages) {
				return len(how) == 0 || yield(strings.Join(how, ", "), body)
			}
			if !walk(body, stage+1, how) {
				return false
			}
			for _, r := range stages[stage] {
				if changed := r.apply(body); !bytes.Equal(changed, body) && !walk(changed, stage+1, append(how[:len(how):len(how)], r.how)) {
					return false
				}
			}
			return true
		}
		walk(body, 0, nil)
	}
}

// WithoutBOM returns a file's text in UTF-8, as it was before an editor or a Windows shell marked it.
func WithoutBOM(body []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return body
	}
	return text
}

// Indenting grows with the square of the depth, and no provider nests deeply.
const maxDepth = 64

func indented(indent string) func([]byte) []byte {
	return func(body []byte) []byte {
		var compact, out bytes.Buffer
		if json.Compact(&compact, body) != nil {
			return body
		} else if indent == "" {
			return compact.Bytes()
		}
		if tooDeep(compact.Bytes()) || json.Indent(&out, compact.Bytes(), "", indent) != nil {
			return body
		}
		return out.Bytes()
	}
}

func tooDeep(body []byte) bool {
	depth := 0
	for _, c := range jsonString.ReplaceAll(body, nil) {
		switch c {
		case '{', '[':
			depth++
			if depth > maxDepth {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

var (
	jsonString        = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	stringOrSeparator = regexp.MustCompile(jsonString.String() + `|[,:]`)
)

// spaced writes JSON as Python does.
func spaced(body []byte) []byte {
	if !json.Valid(body) {
		return body
	}
	return stringOrSeparator.ReplaceAllFunc(indented("")(body), func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte{token[0], ' '}
	})
}

// escaping writes each JSON string again, with escapes only where JSON needs them and for what is named.
func escaping(also string, nonASCII bool) func([]byte) []byte {
	short := map[rune]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}
	return func(body []byte) []byte {
		return jsonString.ReplaceAllFunc(body, func(token []byte) []byte {
			var text string
			if json.Unmarshal(token, &text) != nil {
				return token
			}
			out := []byte{'"'}
			for _, r := range text {
				switch named := strings.ContainsRune(also, r); {
				case short[r] != "":
					out = append(out, short[r]...)
				case named && r == '/':
					out = append(out, `\/`...)
				case named || r < ' ' || nonASCII && r > 0x7f:
					for _, unit := range utf16.AppendRune(nil, r) {
						out = fmt.Appendf(out, `\u%04x`, unit)
					}
				default:
					out = append(out, string(r)...)
				}
			}
			return append(out, '"')
		})
	}
}
