package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tillwire/tillwire/internal/config"
)

const (
	// Nearly every webhook is smaller than this, and is read at once.
	smallBodyBytes = 16 << 10
	// Larger ones share a budget of memory. Addresses with many refusals have a small one of their own, so
	// that a flood of large forgeries cannot use up everyone's.
	largeBodiesBytes        = 32 << 20
	suspectLargeBodiesBytes = 8 << 20
	budgetWait              = 400 * time.Millisecond
)

type bodyReader struct {
	maxBytes              int64
	budget, suspectBudget *semaphore.Weighted
}

func newBodyReader(limits config.Ingest) *bodyReader {
	return &bodyReader{
		maxBytes:      limits.MaxBodyBytes,
		budget:        semaphore.NewWeighted(largeBodiesBytes),
		suspectBudget: semaphore.NewWeighted(suspectLargeBodiesBytes),
	}
}

// read returns the whole body, and a function to call when it is no longer needed.
func (b *bodyReader) read(req request, offenders *offenders) (body []byte, release func(), refused *refusal) {
	release = func() {}
	size := req.ContentLength
	switch {
	case size > b.maxBytes:
		return nil, release, tooLarge
	case 0 <= size && size <= smallBodyBytes:
		body = make([]byte, size)
		_, err := io.ReadFull(req.Body, body)
		return body, release, refusalOfRead(err)
	}

	// The start is read first, so that a small body of unannounced length, or a sender that only holds the
	// connection open, takes nothing from the budget.
	source := http.MaxBytesReader(req.response, req.Body, b.maxBytes)
	var buffer bytes.Buffer
	if read, err := buffer.ReadFrom(io.LimitReader(source, smallBodyBytes)); err != nil || read < smallBodyBytes {
		return buffer.Bytes(), release, refusalOfRead(err)
	}
	if size < 0 {
		size = b.maxBytes
	}
	budget := b.budget
	if offenders.suspect(req.from, req.received) {
		budget = b.suspectBudget
	}
	ctx, cancel := context.WithTimeout(req.Context(), budgetWait)
	defer cancel()
	if budget.Acquire(ctx, size) != nil {
		return nil, release, overloaded
	}
	buffer.Grow(int(size) - buffer.Len() + bytes.MinRead)
	_, err := buffer.ReadFrom(source)
	return buffer.Bytes(), func() { budget.Release(size) }, refusalOfRead(err)
}

func refusalOfRead(err error) *refusal {
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	}
	if err != nil {
		return incompleteBody
	}
	return nil
}
