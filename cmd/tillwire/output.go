package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/tillwire/tillwire/internal/money"
	"github.com/tillwire/tillwire/pkg/admin"
)

// printable escapes what a terminal would obey or hide. Ids and notes are other people's text.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printTable prints rows in columns.
func printTable(out io.Writer, rows ...[]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, printable(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder cannot fail
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
}

// A layout is how one kind of thing appears in a table.
type layout[T any] struct {
	heading []string
	row     func(T) []string
}

func (l layout[T]) print(out io.Writer, items []T) {
	rows := [][]string{l.heading}
	for _, item := range items {
		rows = append(rows, l.row(item))
	}
	printTable(out, rows...)
}

// printSection prints a table after a blank line, or nothing if it would be empty.
func (l layout[T]) printSection(out io.Writer, items []T) {
	if len(items) > 0 {
		fmt.Fprintln(out)
		l.print(out, items)
	}
}

// show prints a value as JSON if that was asked for, and otherwise for people.
func show[T any](s *session, value T, forPeople func(io.Writer, T)) error {
	if s.JSON {
		return json.NewEncoder(s.stdout).Encode(value)
	}
	forPeople(s.stdout, value)
	return nil
}

// ask makes one call to the admin API and shows the answer.
func ask[T any](ctx context.Context, s *session, call func(context.Context, *admin.Client) (T, error), forPeople func(io.Writer, T)) error {
	client, err := s.admin()
	if err != nil {
		return err
	}
	answer, err := call(ctx, client)
	if err != nil {
		return err
	}
	return show(s, answer, forPeople)
}

// paging holds the flags of every list.
type paging struct {
	Limit  int    `default:"50" help:"The most rows to print."`
	Cursor string `help:"Go on where an earlier list ended."`
}

func (p paging) page() admin.Page { return admin.Page{Cursor: p.Cursor, Limit: p.Limit} }

func (l layout[T]) printList(out io.Writer, list admin.List[T]) {
	if len(list.Data) == 0 {
		fmt.Fprintln(out, "None.")
		return
	}
	l.print(out, list.Data)
	if list.Next != nil {
		fmt.Fprintf(out, "\nMore with --cursor %s\n", printable(*list.Next))
	}
}

func when(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05Z") }

func number(n int64) string { return strconv.FormatInt(n, 10) }

func total(amount *int64, currency string) string {
	if amount == nil {
		return "none"
	}
	return money.Format(*amount, currency)
}
