// Package csvfile reads a CSV file as people save it, and names the line and the column of each problem.
package csvfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxTitleLines = 50
	maxRowBytes   = 1 << 20
)

var errRowTooLong = errors.New("the row is longer than 1 MiB; is a quote left open?")

// Columns names the columns that are read. A header may write them in any letter case, and with spaces or hyphens.
type Columns struct {
	Name     string   // of the kind of file, if there are several
	Required []string // where one of several will do, "|" joins them
	Optional []string
}

func (c Columns) missingFrom(header []string) []string {
	return slices.DeleteFunc(slices.Clone(c.Required), func(choices string) bool {
		return slices.ContainsFunc(strings.Split(choices, "|"), func(name string) bool { return slices.ContainsFunc(header, names(name)) })
	})
}

func (c Columns) lacking(missing []string) string {
	text := strings.ReplaceAll(strings.Join(missing, ", "), "|", " or ")
	if c.Name != "" {
		text += " (for " + c.Name + ")"
	}
	return text
}

// A Reader gives the rows below a file's header.
type Reader struct {
	// Ignored holds the names of the columns that are not read.
	Ignored []string
	// Layout is the index of the columns that the header has.
	Layout int

	rows       *csv.Reader
	input      *rowLimit
	header     []string
	headerLine int
	line       int // of the last row
	places     map[string]int
}

// Open reads up to the header: the first line that has the required columns of a layout, between commas, semicolons or tabs.
func Open(file io.Reader, layouts ...Columns) (*Reader, error) {
	r := &Reader{input: &rowLimit{Reader: transform.NewReader(file, textunicode.BOMOverride(transform.Nop))}}
	lines := bufio.NewReader(r.input)
	nearest := Problem{Line: 1, Text: "there is no header with these columns: " + layouts[0].lacking(layouts[0].Required)}
	for most := 0; r.headerLine < maxTitleLines; {
		line, err := lines.ReadBytes('\n')
		r.headerLine++
		for _, separator := range ",;\t" {
			r.header, _ = newCSVReader(bytes.NewReader(line), separator).Read() // a title need not be CSV
			for i, columns := range layouts {
				missing := columns.missingFrom(r.header)
				if len(missing) == 0 {
					r.rows, r.line, r.Layout = newCSVReader(lines, separator), r.headerLine, i
					return r, r.place(append(strings.Split(strings.Join(columns.Required, "|"), "|"), columns.Optional...))
				}
				if found := len(columns.Required) - len(missing); found > most {
					most, nearest = found, Problem{Line: r.headerLine, Text: "the header lacks these columns: " + columns.lacking(missing)}
				}
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, r.problemOf(err, r.headerLine)
		}
	}
	return nil, nearest
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
	return rows
}

// names returns a test of whether a header's cell is a column's name.
func names(column string) func(cell string) bool {
	letters := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == '_' || c == '-' || unicode.IsSpace(c) }), "")
	}
	return func(cell string) bool { return strings.EqualFold(letters(cell), letters(column)) }
}

func (r *Reader) place(columns []string) error {
	r.places = map[string]int{}
	for i, cell := range r.header {
		if strings.Contains(cell, "\r") {
			return Problem{Line: r.headerLine, Text: "the lines end in CR alone; save the file with LF or CRLF"}
		}
		at := slices.IndexFunc(columns, func(column string) bool { return names(column)(cell) })
		switch {
		case at >= 0 && r.Has(columns[at]):
			return r.HeaderProblem(columns[at], "the header has it twice")
		case at >= 0:
			r.places[columns[at]] = i
		case strings.TrimSpace(cell) != "":
			r.Ignored = append(r.Ignored, strings.TrimSpace(cell))
		}
	}
	return nil
}

// Has reports whether the header has a column.
func (r *Reader) Has(column string) bool {
	_, found := r.places[column]
	return found
}

// HeaderProblem returns a problem at the header's line.
func (r *Reader) HeaderProblem(column, text string) Problem {
	return Problem{r.headerLine, column, text}
}

// Each visits the rows that are neither empty nor a repeat of the header. It notes the problem of each row that has
// one, and stops when there are enough of them.
func (r *Reader) Each(problems *Problems, visit func(*Row)) error {
	for !problems.Full() {
		r.input.read = 0
		cells, err := r.rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.problemOf(err, r.line+1)
		}
		line, _ := r.rows.FieldPos(0)
		r.line = r.headerLine + line
		if isEmpty(cells) || slices.Equal(cells, r.header) {
			continue
		}
		row := Row{Line: r.line, cells: cells, places: r.places}
		if len(cells) > len(r.header) && !isEmpty(cells[len(r.header):]) {
			row.Fail("", "the row has %d cells and the header %d; does a value hold a %q outside quotes?", len(cells), len(r.header), r.rows.Comma)
		} else {
			visit(&row)
		}
		if row.problem != nil {
			problems.Add(*row.problem)
		}
	}
	return nil
}

func isEmpty(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func (r *Reader) problemOf(err error, line int) error {
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return Problem{Line: r.headerLine + syntax.StartLine, Text: fmt.Sprintf("%v, at byte %d of line %d", syntax.Err, syntax.Column, r.headerLine+syntax.Line)}
	}
	if errors.Is(err, errRowTooLong) {
		return Problem{Line: line, Text: err.Error()}
	}
	return err
}

// A rowLimit keeps a quote that is left open from taking the rest of the file into memory.
type rowLimit struct {
	io.Reader
	read int // since the last row
}

func (l *rowLimit) Read(buffer []byte) (int, error) {
	if l.read > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := l.Reader.Read(buffer)
	l.read += n
	return n, err
}
