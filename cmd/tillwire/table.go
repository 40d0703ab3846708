package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/tillwire/tillwire/pkg/admin"
)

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
