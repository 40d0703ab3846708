// Package admin is a client for Tillwire's admin API.
package admin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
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

// Page chooses a part of a list. Its zero value is the newest 50.
type Page struct {
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// OrderFilter narrows a list of orders. An empty field narrows nothing.
type OrderFilter struct {
	Status string
}

// ReviewFilter narrows a list of reviews. An empty field narrows nothing.
type ReviewFilter struct {
	OrderID string
	Reason  string
}

// RegisterOrder says what an order costs, and applies any payment that was held for it.
func (c *Client) RegisterOrder(ctx context.Context, id string, registration Registration) (Order, error) {
	return call[Order](ctx, c, http.MethodPut, orderPath(id), &registration)
}

// RegisterOrders registers up to 1,000 orders in one transaction. An order that is refused is no error, and
// does not hold the others back: look at each result.
func (c *Client) RegisterOrders(ctx context.Context, orders []OrderRegistration) ([]RegistrationResult, error) {
	answer, err := call[RegistrationResults](ctx, c, http.MethodPost, "/v1/orders", &Registrations{append([]OrderRegistration{}, orders...)})
	return answer.Results, err
}

// CancelOrder gives an unpaid order up, for good.
func (c *Client) CancelOrder(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, orderPath(id)+"/cancel", noBody)
}

// SetRefundable says whether a provider that asks first, as Payme does, may refund an order.
func (c *Client) SetRefundable(ctx context.Context, id string, refundable bool) (Order, error) {
	return call[Order](ctx, c, http.MethodPut, orderPath(id)+"/refundable", &Refundability{refundable})
}

// Order returns one order. While it is unregistered the error is a [*Problem] of status 404.
func (c *Client) Order(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, http.MethodGet, orderPath(id), noBody)
}

// Orders lists orders.
func (c *Client) Orders(ctx context.Context, filter OrderFilter, page Page) (List[OrderSummary], error) {
	return call[List[OrderSummary]](ctx, c, http.MethodGet, "/v1/orders"+page.query("status", filter.Status), noBody)
}

// Events lists an order's events, each once.
func (c *Client) Events(ctx context.Context, orderID string, page Page) (List[Event], error) {
	return call[List[Event]](ctx, c, http.MethodGet, orderPath(orderID)+"/events"+page.query(), noBody)
}

// Reviews lists open reviews.
func (c *Client) Reviews(ctx context.Context, filter ReviewFilter, page Page) (List[Review], error) {
	query := page.query("order_id", filter.OrderID, "reason", filter.Reason)
	return call[List[Review]](ctx, c, http.MethodGet, "/v1/reviews"+query, noBody)
}

// Review returns one review, open or closed.
func (c *Client) Review(ctx context.Context, id string) (ReviewCase, error) {
	return call[ReviewCase](ctx, c, http.MethodGet, reviewPath(id), noBody)
}

// ResolveReview accepts or dismisses a review. If its facts have changed, the error is a [*Problem] of status 409.
func (c *Client) ResolveReview(ctx context.Context, id string, resolution Resolution) (ReviewCase, error) {
	return call[ReviewCase](ctx, c, http.MethodPost, reviewPath(id)+"/resolve", &resolution)
}

// AttachReview counts the payments of an unknown_order review for a registered order, and returns that order.
func (c *Client) AttachReview(ctx context.Context, id string, to Attachment) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, reviewPath(id)+"/attach", &to)
}

// AttachPayment counts a payment that has no registered order for one, and returns that order.
func (c *Client) AttachPayment(ctx context.Context, source, id string, to Attachment) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, "/v1/payments/"+url.PathEscape(source)+"/"+url.PathEscape(id)+"/attach", &to)
}

// UnattachedPayments lists the payments that name no order.
func (c *Client) UnattachedPayments(ctx context.Context, page Page) (List[FoundPayment], error) {
	return call[List[FoundPayment]](ctx, c, http.MethodGet, "/v1/payments/unattached"+page.query(), noBody)
}

// FindPayments returns the payments that events know by an id: one at most for each source.
func (c *Client) FindPayments(ctx context.Context, id string) (List[FoundPayment], error) {
	return call[List[FoundPayment]](ctx, c, http.MethodGet, "/v1/payments"+Page{}.query("payment_id", id), noBody)
}

// FindEvents returns the events that have an id: one at most for each source.
func (c *Client) FindEvents(ctx context.Context, id string) (List[Event], error) {
	return call[List[Event]](ctx, c, http.MethodGet, "/v1/events"+Page{}.query("event_id", id), noBody)
}

// Resume gives up what stops a partition. Once it has, a repeat is a [*Problem] of status 409.
func (c *Client) Resume(ctx context.Context, stop Stop) (Resumption, error) {
	return call[Resumption](ctx, c, http.MethodPost, fmt.Sprintf("/v1/stops/%d/%d/resume", stop.Partition, stop.Offset), noBody)
}

// Rejections lists refused requests and quarantined records.
func (c *Client) Rejections(ctx context.Context, page Page) (List[Rejection], error) {
	return call[List[Rejection]](ctx, c, http.MethodGet, "/v1/rejections"+page.query(), noBody)
}

// Status says how much work is waiting.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, http.MethodGet, "/v1/status", noBody)
}

func orderPath(id string) string { return "/v1/orders/" + url.PathEscape(id) }

func reviewPath(id string) string { return "/v1/reviews/" + url.PathEscape(id) }

// query encodes the page and the filters, which are names and values in turn.
func (p Page) query(filters ...string) string {
	values := url.Values{}
	if p.Limit != 0 {
		values.Set("limit", strconv.Itoa(p.Limit))
	}
	filters = append(filters, "cursor", p.Cursor)
	for i := 0; i < len(filters); i += 2 {
		if filters[i+1] != "" {
			values.Set(filters[i], filters[i+1])
		}
	}
	return "?" + values.Encode()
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
