package load

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/chaos/check"
)

const (
	// One story in this many is Payme's or Click's, whose every call is a transaction of its own.
	askingShare = 40
	// One story in this many is played in steps, with calls to the admin API between them.
	steppedShare = 40
	// One event in this many is sent again, though it was acknowledged.
	repeatShare = 5
	// All of a story's first attempts fall within this time, or within a hundredth of it, so that they race.
	spread = 2 * time.Second
)

// A script is a story as it will be played.
type script struct {
	check.Story
	source       source
	registration time.Duration // its delay
	deliveries   []delivery
	events       int  // those that must be acknowledged
	stepped      bool // its deliveries keep their order, and some are acts
}

// A delivery is a step, sent after a delay and then until it is answered.
type delivery struct {
	provider.Step
	delay     time.Duration
	forged    bool
	countsFor string // the order that it must end up with, if that is not the step's
	act       act    // takes the place of the step, if it is set
}

// write makes the next story of a seed.
func write(random *rand.Rand, number int, began time.Time) script {
	if number%steppedShare == 0 { // in turns, so that even a short load has them all
		return cast(random, fmt.Sprint(number), steppedSource, steppedPlots[number/steppedShare%len(steppedPlots)], began)
	}
	sources := webhookSources
	if random.IntN(askingShare) == 0 {
		sources = askingSources
	}
	from := sources[random.IntN(len(sources))]
	return cast(random, fmt.Sprint(number), from, from.plots[random.IntN(len(from.plots))], began)
}

// cast gives a plot its order, amounts and delays. The name is part of all its ids.
func cast(random *rand.Rand, name string, from source, p plot, began time.Time) script {
	quarter := 100 + random.Int64N(10_000)
	p.end.Captured *= quarter
	p.end.Refunded *= quarter
	within := int64(spread)
	if random.IntN(4) == 0 {
		within /= 100
	}

	s := script{
		Story:        check.Story{Order: "order-" + name, Name: from.name + ": " + p.name, Total: whole * quarter, End: p.end},
		source:       from,
		registration: time.Duration(random.Int64N(within)),
	}
	for i, b := range p.beats {
		if b.act != (act{}) {
			s.stepped, s.deliveries = true, append(s.deliveries, delivery{act: b.act})
			continue
		}
		step := provider.Step{
			EventID: fmt.Sprintf("evt_%s_%d", name, i), Type: b.step, Order: s.Order,
			Payment: fmt.Sprintf("pay_%s_%d", name, b.payment), Item: fmt.Sprintf("item_%s_%d", name, b.item),
			Amount: b.quarters * quarter, Currency: from.currency, At: began.Add(time.Duration(i) * time.Second),
		}
		if b.foreign {
			step.Currency = "EUR"
		}
		if !b.forged {
			s.events++
		}
		for again := true; again; again = random.IntN(repeatShare) == 0 {
			s.deliveries = append(s.deliveries, delivery{Step: step, delay: time.Duration(random.Int64N(within)), forged: b.forged})
		}
	}
	return s
}
