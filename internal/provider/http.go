package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/config"
)

const (
	maxTries         = 4
	firstPause       = 250 * time.Millisecond
	maxResponseBytes = 32 << 20
)

// A StatusError is an API's error status. It leaves out the response's body, which may quote the key.
type StatusError int

func (s StatusError) Error() string {
	text := fmt.Sprintf("the API answered %d %s", int(s), http.StatusText(int(s)))
	if s == http.StatusUnauthorized || s == http.StatusForbidden {
		text += "; check the key that api.key_env names, and its permissions"
	}
	return text
}

// NewHTTPClient returns a client that keeps to the rate, and tries again after a 429, a 5xx or no response, so
// its requests must be safe to repeat. It returns a 2xx response, or a 400 or 404, by which providers say that
// they do not know an id. Any other is a [StatusError], so a redirect cannot take the key elsewhere.
// Observe gets the status of each try, or 0 if it had none.
func NewHTTPClient(settings config.API, observe func(status int)) *http.Client {
	return &http.Client{Transport: &transport{rate.NewLimiter(rate.Limit(settings.Rate), 1), settings.Timeout.Duration, observe}}
}

// Get makes a GET request, to which authorize adds the credentials. Its errors leave out the URL.
func Get(ctx context.Context, client *http.Client, address string, authorize func(*http.Request)) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	authorize(request)
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

type transport struct {
	limiter *rate.Limiter
	timeout time.Duration
	observe func(status int)
}

func (t *transport) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	var body []byte // kept, so that each try can send it
	if request.Body != nil {
		defer request.Body.Close()
		if body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = firstPause, 2
	return backoff.Retry(request.Context(), func() (*http.Response, error) {
		if err := t.limiter.Wait(request.Context()); err != nil {
			return nil, backoff.Permanent(err)
		}
		response, err := t.try(request, body)
		if err != nil {
			t.observe(0)
			return nil, err
		}
		t.observe(response.StatusCode)
		switch status := response.StatusCode; {
		case status < http.StatusMultipleChoices, status == http.StatusBadRequest, status == http.StatusNotFound:
			return response, nil
		case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
			return nil, StatusError(status)
		default:
			return nil, backoff.Permanent(StatusError(status))
		}
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries))
}

// try reads the whole response, so that one which breaks off is tried again too.
func (t *transport) try(request *http.Request, sent []byte) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	request = request.WithContext(ctx)
	if len(sent) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(sent))
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("the API did not answer: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	if err != nil {
		return nil, fmt.Errorf("read the API's answer: %w", err)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
