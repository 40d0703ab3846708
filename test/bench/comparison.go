package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
)

// A side is one of the two things that a ratio compares. Its measure is given a new site each time.
type side struct {
	name    string
	measure func(s *site, concurrency int) (run, error)
	// concurrencies, if there are several, are each tried once, and the quickest is kept.
	concurrencies []int
}

// A comparison is the round whose ratio is the median.
type comparison struct {
	Ratio    float64   `json:"ratio"`
	Rounds   []float64 `json:"rounds"`
	Measured run       `json:"measured"`
	Against  run       `json:"against"`
}

// compare runs one side straight after the other in each round.
func (l *lab) compare(ctx context.Context, rounds int, far bool, measured, against side) (_ comparison, err error) {
	ours, theirs := make([]run, rounds), make([]run, rounds)
	for i := range rounds {
		if theirs[i], err = l.quickest(ctx, far, against); err != nil {
			return comparison{}, err
		}
		against.concurrencies = []int{theirs[i].Concurrency}
		if ours[i], err = l.quickest(ctx, far, measured); err != nil {
			return comparison{}, err
		}
	}
	return medianOf(ours, theirs), nil
}

func medianOf(ours, theirs []run) comparison {
	var all []comparison
	var ratios []float64
	for i := range ours {
		ratios = append(ratios, ours[i].PerSecond/theirs[i].PerSecond)
		all = append(all, comparison{Ratio: ratios[i], Measured: ours[i], Against: theirs[i]})
	}
	slices.SortFunc(all, func(a, b comparison) int { return cmp.Compare(a.Ratio, b.Ratio) })
	median := all[(len(all)-1)/2]
	median.Rounds = ratios
	return median
}

func (l *lab) quickest(ctx context.Context, far bool, of side) (best run, err error) {
	if len(of.concurrencies) == 0 {
		of.concurrencies = []int{0}
	}
	for _, concurrency := range of.concurrencies {
		var r run
		if err := l.onSite(ctx, far, func(s *site) (err error) {
			r, err = of.measure(s, concurrency)
			return err
		}); err != nil {
			return run{}, fmt.Errorf("%s: %w", of.name, err)
		}
		r.Concurrency = concurrency
		log.Print(r.describe(of.name))
		if r.PerSecond > best.PerSecond {
			best = r
		}
	}
	return best, nil
}
