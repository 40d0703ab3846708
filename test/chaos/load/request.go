package load

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/chaos/check"
)

// lines is a load balancer without health checks. A request takes an ingest's URL out, and puts it back.
type lines chan string

func newLines(urls []string, each int) lines {
	l := make(lines, len(urls)*each)
	for i := range cap(l) {
		l <- urls[i%len(urls)]
	}
	return l
}

// post returns an answer's status and body, or a status of 0 and what went wrong.
func (l *Load) post(ctx context.Context, via lines, endpoint string, message provider.Message) (status int, body []byte, err error) {
	url := <-via
	defer func() { via <- url }()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/webhooks/"+endpoint, bytes.NewReader(message.Body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = message.Header
	response, err := l.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// outcome calls a webhook failed only if it was refused, or never reached a process. A 503 may have been stored.
func outcome(status int, err error) check.Outcome {
	switch {
	case status == http.StatusOK:
		return check.OK
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError, errors.Is(err, syscall.ECONNREFUSED):
		return check.Failed
	default:
		return check.Unknown
	}
}

// persist retries as a provider does, but after seconds and not hours. If ctx ends first, it returns the last failure.
func persist(ctx context.Context, attempt func() error) (last error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 250*time.Millisecond, 2, 3*time.Second
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		last = attempt()
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return last
}
