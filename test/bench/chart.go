package main

import (
	"bytes"
	"fmt"
	"os"
)

// writeChart draws each ratio as two bars, in colours that read on a light page and on a dark one.
func (r *report) writeChart(path string) error {
	const labelWidth, barWidth, pairHeight = 190, 470, 74
	pairs := []struct {
		comparison
		ours, theirs string
	}{
		{r.EndToEnd, "Tillwire, end to end", "synchronous handler"},
		{r.Ingest, "Tillwire, ingest", "net/http doing nothing"},
		{r.Registration, "registration, one by one", "in bulk"},
	}
	var longest float64
	for _, pair := range pairs {
		longest = max(longest, pair.Measured.PerSecond, pair.Against.PerSecond)
	}

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="14" fill="#7d8590">`+
		"\n<text x=\"%d\" y=\"16\">webhooks or registrations a second</text>\n", 20+len(pairs)*pairHeight, labelWidth)
	bar := func(y int, label, colour string, perSecond float64) {
		width := perSecond / longest * barWidth
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="22" rx="3" fill="%s"/>`+
			`<text x="%.0f" y="%d">%.0f</text>`+"\n", labelWidth-10, y+16, label, labelWidth, y, width, colour, labelWidth+width+8, y+16, perSecond)
	}
	for i, pair := range pairs {
		bar(30+i*pairHeight, pair.ours, "#2f81f7", pair.Measured.PerSecond)
		bar(56+i*pairHeight, pair.theirs, "#9198a1", pair.Against.PerSecond)
	}
	svg.WriteString("</svg>\n")
	return os.WriteFile(path, svg.Bytes(), 0o644)
}
