package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/pkg/admin"
)

// printable escapes control and invisible characters, since ids and notes are untrusted text.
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

// show prints a value as JSON if that was asked for, and otherwise for people.
func show[T any](s *session, value T, forPeople func(io.Writer, T)) error {
	if s.JSON {
		return json.NewEncoder(s.stdout).Encode(value)
	}
	forPeople(s.stdout, value)
	return nil
}

// callAdmin makes one call to the admin API and shows the answer.
func callAdmin[T any](ctx context.Context, s *session, call func(context.Context, *admin.Client) (T, error), forPeople func(io.Writer, T)) error {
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

func when(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05Z") }

func number(n int64) string { return strconv.FormatInt(n, 10) }

func total(amount *int64, currency string) string {
	if amount == nil {
		return "none"
	}
	return money.Format(*amount, currency)
}
