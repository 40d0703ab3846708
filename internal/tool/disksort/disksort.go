// Package disksort sorts any number of records in bounded memory, and keeps them in a temporary file.
package disksort

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/lanrat/extsort"
)

const (
	recordsInMemory = 50_000
	separator       = "\x00" // lower than any byte of a field, so records sort by their fields in turn
)

// Sorted holds records in the order of their fields.
type Sorted struct{ file *os.File }

// Sort sorts the records that produce adds. No field may hold a control character.
func Sort(ctx context.Context, produce func(add func(fields ...string)) error) (*Sorted, error) {
	file, err := os.CreateTemp("", "tillwire-sort-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary file: %w", err)
	}
	sorted := &Sorted{file}
	if err := sorted.fill(ctx, produce); err != nil {
		sorted.Close()
		return nil, err
	}
	return sorted, nil
}

func (s *Sorted) fill(ctx context.Context, produce func(add func(fields ...string)) error) error {
	input, stopped := make(chan string, 1000), make(chan struct{})
	sorter, output, failure := extsort.Strings(input, &extsort.Config{ChunkSize: recordsInMemory, SortedChanBuffSize: 1000, TempFilesDir: os.TempDir()})
	go func() {
		defer close(stopped)
		sorter.Sort(ctx)
	}()
	produceErr := produce(func(fields ...string) {
		select {
		case input <- strings.Join(fields, separator) + separator:
		case <-stopped: // it has failed, and says why below
		}
	})
	close(input)

	writer := bufio.NewWriter(s.file)
	for record := range output {
		_, _ = writer.WriteString(record + "\n") // Flush returns the first error
	}
	if err := errors.Join(<-failure, writer.Flush()); err != nil {
		return fmt.Errorf("sort in %s: %w", os.TempDir(), err)
	}
	return produceErr
}

// Each visits the records in order, until visit returns an error. It can be called again.
func (s *Sorted) Each(visit func(fields []string) error) error {
	lines := bufio.NewScanner(io.NewSectionReader(s.file, 0, math.MaxInt64))
	for lines.Scan() {
		if err := visit(strings.Split(strings.TrimSuffix(lines.Text(), separator), separator)); err != nil {
			return err
		}
	}
	return lines.Err()
}

// Close deletes the temporary file.
func (s *Sorted) Close() {
	_ = s.file.Close() // nothing in it is needed any more
	_ = os.Remove(s.file.Name())
}

// Number returns the field of a number. Those from 0 up sort as the numbers do.
func Number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	return string(rune('a'+len(digits))) + digits
}

// ParseNumber reads what [Number] returned.
func ParseNumber(field string) int64 {
	n, _ := strconv.ParseInt(field[1:], 10, 64)
	return n
}
