package main

import (
	"strings"
	"time"
)

// csvText keeps a spreadsheet from running a text as a formula.
func csvText(text string) string {
	if rest := strings.TrimSpace(text); rest != "" && strings.ContainsAny(rest[:1], "=+-@") {
		return "'" + text
	}
	return text
}

func csvTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }
