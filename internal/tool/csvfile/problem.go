package csvfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxProblems = 20

// A Problem is what is wrong at one place in a file.
type Problem struct {
	Line   int
	Column string // empty if it concerns the whole row
	Text   string
}

func (p Problem) Error() string {
	if p.Column == "" {
		return fmt.Sprintf("line %d: %s", p.Line, p.Text)
	}
	return fmt.Sprintf("line %d, column %s: %s", p.Line, p.Column, p.Text)
}

// Problems holds the first few that were found.
type Problems []Problem

// Add notes a problem, unless there are enough.
func (p *Problems) Add(problem Problem) {
	if !p.Full() {
		*p = append(*p, problem)
	}
}

// Full reports whether it is no use to look for more.
func (p *Problems) Full() bool { return len(*p) >= maxProblems }

// Err returns an error with a line for each problem, or nil if there are none.
func (p *Problems) Err() error {
	if len(*p) == 0 {
		return nil
	}
	var lines []string
	for _, problem := range slices.SortedStableFunc(slices.Values(*p), func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) }) {
		lines = append(lines, problem.Error())
	}
	if p.Full() {
		lines = append(lines, "there may be more")
	}
	return fmt.Errorf("%s", strings.Join(lines, "\n"))
}
