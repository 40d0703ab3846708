package hostile

import (
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// SeedBytes is the size of a fuzz target's hostile seeds: enough to outweigh a bound's fixed part, and quick to parse.
const SeedBytes = 32 << 10

// Fill repeats a unit as often as fits the size.
func Fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// Numbered repeats a unit up to about the size, each time with another name in place of its "#".
func Numbered(unit string, size int) string {
	var text strings.Builder
	for i := int64(0); text.Len() < size-len(unit)-8; i++ {
		text.WriteString(strings.Replace(unit, "#", strconv.FormatInt(i, 36), 1))
	}
	return text.String()
}

// containers returns JSON arrays and objects of at most the size. Some are far over the parsers' limits, and some
// just within them.
func containers(size int) []string {
	array := func(item string, size int) string { return "[" + Fill(item+",", size-len(item)-2) + item + "]" }
	nested := func(open, end string, depth int) string {
		return strings.Repeat(open, depth) + "0" + strings.Repeat(end, depth)
	}
	return []string{
		array("0", size),
		array("{}", size),
		array("{}", 3*999),
		array(`{"":0}`, size),
		array("{"+Fill(`"":0,`, 5*990)+`"":0}`, size),
		array(nested("[", "]", 190), size),
		"{" + Numbered(`"#":0,`, size) + `"":0}`,
		"{" + Fill(`"id":0,`, size-8) + `"id":0}`,
		nested("[", "]", size/2-1),
		nested("[", "]", min(size/2-1, 9990)), // encoding/json stops at 10,000
		nested(`{"a":`, "}", size/6-1),
	}
}

// scalars returns JSON strings and numbers of at most the size.
func scalars(size int) []string {
	return []string{
		`"` + Fill("<", size-2) + `"`, // encoding/json writes each as six bytes
		`"` + Fill("\xff", size-4) + `\n"`,
		`"` + Fill(`\ud800\u0000`, size-2) + `"`,
		Fill("9", size),
		"1e" + Fill("9", size-2),
	}
}

// A Variant is a valid input with a hostile shape in it. Variants share their parts, since all of them whole could fill
// a gigabyte.
type Variant struct{ Before, Shape, After string }

// Bytes returns the whole input.
func (v Variant) Bytes() []byte { return []byte(v.Before + v.Shape + v.After) }

// JSON returns variants of a valid document, each with a hostile value of up to the size in place of one of its own.
// Every value has its turn, so the shapes reach whatever a parser reads. Of an array, only the first item does.
func JSON(valid string, size int) (variants []Variant) {
	forContainer, forScalar := containers(size), scalars(size)
	var visit func(value gjson.Result)
	visit = func(value gjson.Result) {
		shapes := forScalar
		if value.Type == gjson.JSON {
			shapes = forContainer
			value.ForEach(func(_, inner gjson.Result) bool {
				visit(inner)
				return value.IsObject()
			})
		}
		for _, shape := range shapes {
			variants = append(variants, Variant{valid[:value.Index], shape, valid[value.Index+len(value.Raw):]})
		}
	}
	visit(gjson.Parse(valid))
	return variants
}

// Texts returns text of at most the size for parsers of forms, headers, lists and numbers.
func Texts(size int) []string {
	texts := []string{Numbered("#&", size), Numbered("#=1&", size), "0." + Fill("0", size-3) + "1", "1e" + Fill("9", size-2)}
	for _, unit := range []string{"a&", "a=%00&", "%", ",", " ", "\n", "\xff", "9", "a.", "a+"} {
		texts = append(texts, Fill(unit, size))
	}
	return texts
}

// AddJSON seeds a fuzz target of one []byte with valid documents, and with their variants.
func AddJSON(f *testing.F, valid ...string) {
	for _, document := range valid {
		f.Add([]byte(document))
		for _, variant := range JSON(document, SeedBytes) {
			f.Add(variant.Bytes())
		}
	}
}
