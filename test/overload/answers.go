package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
)

// An answer is what became of one request.
type answer struct {
	event    string
	sent     time.Time
	took     time.Duration
	status   int
	saysWhen bool  // to try again
	failure  error // why there is no status
}

type answers []answer

// judge reports the answers, and fails unless there are some, and each is in time and has one of the statuses.
func (all answers) judge(name string, allowed ...int) error {
	if len(all) == 0 {
		return fmt.Errorf("%s: no request was made", name)
	}
	statuses, times, vague := map[int]int{}, make([]time.Duration, len(all)), 0
	for i, a := range all {
		statuses[a.status]++
		times[i] = a.took.Round(time.Millisecond)
		if !a.saysWhen && (a.status == http.StatusTooManyRequests || a.status == http.StatusServiceUnavailable) {
			vague++
		}
	}
	slices.Sort(times)
	slowest := times[len(times)-1]
	problems := []error{
		poll.Require(slowest <= latestAnswer, "%s: an answer took %s", name, slowest),
		poll.Require(vague == 0, "%s: %d answers lack Retry-After", name, vague),
	}
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(statuses)) {
		count := fmt.Sprintf("%d × %d", statuses[status], status)
		if status == noAnswer {
			count = fmt.Sprint(statuses[status], " cut off")
		}
		counts = append(counts, count)
		if !slices.Contains(allowed, status) {
			first := all[slices.IndexFunc(all, func(a answer) bool { return a.status == status })]
			problems = append(problems, fmt.Errorf("%s: got %s, the first after %s", name, count, first.took), first.failure)
		}
	}
	report("%s: %s; median %s, slowest %s", name, strings.Join(counts, ", "), times[len(times)/2], slowest)
	return errors.Join(problems...)
}

// judgeAll judges crowds that have stopped.
func judgeAll(crowds []*crowd, allowed ...int) (err error) {
	for _, c := range crowds {
		err = errors.Join(err, c.answers.judge(c.String(), allowed...))
	}
	return err
}
