// Package admin is a client for Tillwire's admin API. Amounts are ISO 4217 minor units throughout.
//
// The API answers with these same types, and their tags make its OpenAPI file.
package admin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

var defaultHTTPClient = &http.Client{Timeout: 30 * time.Second}

// A Client calls one Tillwire. It is safe for concurrent use, and every call is safe to repeat.
type Client struct {
	// BaseURL is where the admin API listens, such as "http://127.0.0.1:8081".
	BaseURL string
	Token   string
	// HTTPClient makes the requests. If nil, one with a timeout of 30 seconds does.
	HTTPClient *http.Client
}

// A Problem is an error that the API answered with (RFC 9457).
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Errors []struct {
		Location string `json:"location"`
		Message  string `json:"message"`
	} `json:"errors"`
}

func (p *Problem) Error() string {
	parts := []string{cmp.Or(p.Detail, p.Title)}
	for _, cause := range p.Errors {
		parts = append(parts, cause.Location+": "+cause.Message)
	}
	return fmt.Sprintf("%s (HTTP %d)", strings.Join(parts, "; "), p.Status)
}

var noBody *struct{}

func call[Answer, Body any](ctx context.Context, c *Client, method, path string, body *Body) (answer Answer, err error) {
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return answer, err
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.BaseURL, "/")+path, content)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := cmp.Or(c.HTTPClient, defaultHTTPClient).Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()

	received, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		problem := &Problem{Title: http.StatusText(response.StatusCode)}
		_ = json.Unmarshal(received, problem) // a proxy's error page is no problem document; the status is enough
		problem.Status = response.StatusCode
		return answer, problem
	}
	if err == nil {
		err = json.Unmarshal(received, &answer)
	}
	if err != nil {
		return answer, fmt.Errorf("read the answer to %s %s: %w", method, path, err)
	}
	return answer, nil
}
