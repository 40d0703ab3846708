package console

import (
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/store"
)

// A window is a recent time range, divided into buckets with one bar each.
type window struct {
	Key, Name, Per string
	bucket         time.Duration
	Bars           int
}

var windows = []window{
	{"1h", "hour", "minute", time.Minute, 60},
	{"24h", "24 hours", "half hour", 30 * time.Minute, 48},
	{"7d", "7 days", "3 hours", 3 * time.Hour, 56},
}

// A period is the window that a page shows, with the windows that the user can switch to.
type period struct {
	window
	Choices []window
	Since   time.Time
	refresh string
}

// Link returns the query that switches to another window, and keeps the page refreshing if it is.
func (p period) Link(key string) string {
	return strings.TrimPrefix(link("", "window", key, "refresh", p.refresh), Path)
}

// period returns the window that the URL names, or else the fallback. Its last bucket is not complete yet.
func (r *request) period(fallback string) period {
	at := slices.IndexFunc(windows, func(w window) bool { return w.Key == r.FormValue("window") })
	if at < 0 {
		at = slices.IndexFunc(windows, func(w window) bool { return w.Key == fallback })
	}
	w := windows[at]
	return period{w, windows, time.Now().UTC().Truncate(w.bucket).Add(-time.Duration(w.Bars-1) * w.bucket), r.FormValue("refresh")}
}

// A chart is one count over time. Each has its own scale, or a few rejections would vanish beside the traffic.
type chart struct {
	Name, Meaning string
	Tone          tone
	Total, Peak   int64
	Bars          []bar
}

type bar struct {
	At     time.Time
	Count  int64
	Height int64 // out of 100
}

func (p period) chart(c chart, buckets []store.Activity, count func(store.Counts) int64) chart {
	c.Bars = make([]bar, p.Bars)
	for _, s := range buckets {
		// Another host's clock may be ahead of this one's.
		c.Bars[min(int(s.At.Sub(p.Since)/p.bucket), p.Bars-1)].Count += count(s.Counts)
	}
	for _, b := range c.Bars {
		c.Total, c.Peak = c.Total+b.Count, max(c.Peak, b.Count)
	}
	for i := range c.Bars {
		b := &c.Bars[i]
		b.At = p.Since.Add(time.Duration(i) * p.bucket)
		if b.Count > 0 {
			b.Height = max(100*b.Count/c.Peak, 3)
		}
	}
	return c
}
