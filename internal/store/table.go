package store

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// A use says which statements have a column.
type use int

const (
	keyColumn     use = iota // inserted and read, and an update finds its row by it
	plainColumn              // inserted, updated and read
	fixedColumn              // inserted and read
	derivedColumn            // inserted and updated, for queries in SQL; never read back
)

// A field ties a column to a field of a row struct. Its functions return what pgx takes.
type field[Row any] struct {
	name, sqlType string
	use           use
	target        func(*Row) any
	values        func([]Row) any
}

func col[Row, Value any](name, sqlType string, use use, of func(*Row) *Value) field[Row] {
	return field[Row]{name, sqlType, use, func(row *Row) any { return of(row) }, func(rows []Row) any {
		values := make(pgtype.FlatArray[Value], len(rows))
		for i := range rows {
			values[i] = *of(&rows[i])
		}
		return values
	}}
}

// A table makes the statements for a row struct from one list of its columns. Each write takes one array for
// each column, so that any number of rows is one statement.
type table[Row any] struct {
	fields               []field[Row]
	columns              string // the list for a SELECT that scan reads
	insertSQL, updateSQL string
}

func newTable[Row any](name string, fields ...field[Row]) *table[Row] {
	var all, arrays, read, assignments, matches []string
	for i, f := range fields {
		all, arrays = append(all, f.name), append(arrays, fmt.Sprintf("$%d::%s[]", i+1, f.sqlType))
		if f.use != derivedColumn {
			read = append(read, f.name)
		}
		switch f.use {
		case keyColumn:
			matches = append(matches, fmt.Sprintf("t.%s = n.%[1]s", f.name))
		case plainColumn, derivedColumn:
			assignments = append(assignments, fmt.Sprintf("%s = n.%[1]s", f.name))
		}
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	return &table[Row]{
		fields:    fields,
		columns:   list(read),
		insertSQL: fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM unnest(%s)", name, list(all), list(arrays)),
		updateSQL: fmt.Sprintf("UPDATE %s t SET %s FROM unnest(%s) AS n(%s) WHERE %s",
			name, list(assignments), list(arrays), list(all), strings.Join(matches, " AND ")),
	}
}

// scan reads the table's columns, and any further ones into extra.
func (t *table[Row]) scan(from pgx.Row, extra ...any) (row Row, err error) {
	targets := make([]any, 0, len(t.fields)+len(extra))
	for _, f := range t.fields {
		if f.use != derivedColumn {
			targets = append(targets, f.target(&row))
		}
	}
	err = from.Scan(append(targets, extra...)...)
	return row, err
}

// write queues one of the table's statements, unless there are no rows.
func (t *table[Row]) write(tx *Tx, statement string, rows []Row) {
	if len(rows) > 0 {
		tx.queue.Queue(statement, column(t.fields, func(f field[Row]) any { return f.values(rows) })...)
	}
}

// sparseColumn is [column] for text that is mostly empty, which becomes NULL. If all of it is, so is the array, which
// unnest pads with NULL.
func sparseColumn[Row any](rows []Row, field func(Row) string) (fields []pgtype.Text) {
	for i, row := range rows {
		if text := field(row); text != "" {
			if fields == nil {
				fields = make([]pgtype.Text, len(rows))
			}
			fields[i] = nullIfEmpty(text)
		}
	}
	return fields
}

func nullIfEmpty(text string) pgtype.Text { return pgtype.Text{String: text, Valid: text != ""} }
