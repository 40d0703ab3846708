package ingest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka/record"
)

// Nearly every webhook is smaller than this, and is read at once. Larger ones need room in a budget.
const smallBodyBytes = 16 << 10

type bodyReader struct {
	maxBytes              int64
	budget, suspectBudget *budget
	shares                shares
}

func newBodyReader(limits config.Ingest) *bodyReader {
	return &bodyReader{
		maxBytes:      limits.MaxBodyBytes,
		budget:        newBudget(largeBodiesBytes),
		suspectBudget: newBudget(suspectLargeBodiesBytes),
		shares:        shares{bytes: map[netip.Prefix]int64{}},
	}
}

// read returns the whole body, and a function to call when it is no longer needed.
func (b *bodyReader) read(req request, limiter *rejectionLimiter) (body []byte, release func(), reason record.Reason) {
	release = func() {}
	size := req.ContentLength
	switch {
	case size > b.maxBytes:
		return nil, release, record.TooLarge
	case 0 <= size && size <= smallBodyBytes:
		body = make([]byte, size)
		_, err := io.ReadFull(req.Body, body)
		return body, release, reasonOfRead(err)
	case size < 0:
		size = b.maxBytes
	}

	// The start is read first, so that a small body of unannounced length, or a sender that only holds the
	// connection open, takes nothing from the budget.
	source := http.MaxBytesReader(req.response, req.Body, b.maxBytes)
	start, err := io.ReadAll(io.LimitReader(source, smallBodyBytes))
	if err != nil || len(start) < smallBodyBytes {
		return start, release, reasonOfRead(err)
	}

	announced := b.shares.add(req.from, size)
	defer b.shares.add(req.from, -size)
	budget := b.budget
	if announced > addressShareBytes || limiter.suspect(req.from, req.received) {
		budget = b.suspectBudget
	}
	if !budget.take(size) {
		return nil, release, record.Overloaded
	}
	defer budget.cutIfSlow(func() {
		_ = http.NewResponseController(req.response).SetReadDeadline(time.Now()) // fails only if the connection has ended
	})()
	buffer := bytes.NewBuffer(append(make([]byte, 0, size+bytes.MinRead), start...))
	_, err = buffer.ReadFrom(source)
	return buffer.Bytes(), func() { budget.give(size) }, reasonOfRead(err)
}

func reasonOfRead(err error) record.Reason {
	if err == nil {
		return accepted
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return record.TooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return record.TooSlow
	}
	return record.IncompleteBody
}
