package main

import (
	"time"

	"github.com/tillwire/tillwire/internal/admin/report"
)

func csvText(text string) string { return report.CSVText(text) }

func csvTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }
