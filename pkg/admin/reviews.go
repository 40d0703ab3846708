package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// A Review is something about an order that needs a person.
type Review struct {
	ID             string             `json:"id"`
	OrderID        string             `json:"order_id"`
	Reason         string             `json:"reason" enum:"forbidden_transition,underpaid,overpaid,currency_mismatch,unknown_order,conflict,stuck"`
	Cause          string             `json:"cause,omitempty" doc:"A code that is more specific than the reason, such as over_refunded. Later versions may add codes. Absent if a version without causes opened the review"`
	ProposedStatus orderstatus.Status `json:"proposed_status,omitempty" doc:"For a forbidden_transition"`
	Detail         string             `json:"detail" doc:"The cause in plain words, with amounts in minor units"`
	IfAccepted     string             `json:"if_accepted,omitempty" doc:"What accepting it would do, by a dry run when the review is read alone; absent if it can only be dismissed"`
	OpenedAt       time.Time          `json:"opened_at"`
}

// A ReviewCase is a review with its order's payments, and its decision if it has one.
type ReviewCase struct {
	Review
	Payments []Payment  `json:"payments" doc:"Its order's payments, in their current state"`
	ClosedAt *time.Time `json:"closed_at,omitempty"`
	Decision *Decision  `json:"decision,omitempty" doc:"Absent if it is open, or closed because its cause is gone"`
}

// A Remark is the author of a decision, and their note.
type Remark struct {
	By   string `json:"by,omitempty" maxLength:"100" doc:"Who decides, if the token is the admin token. A named token always decides under its own name"`
	Note string `json:"note,omitempty" maxLength:"2000"`
}

// A Resolution accepts or dismisses a review.
type Resolution struct {
	Action string `json:"action" enum:"accept,dismiss"`
	Remark
}

// Resolutions is one decision for many reviews.
type Resolutions struct {
	IDs []string `json:"ids" minItems:"1" maxItems:"1000"`
	Resolution
}

// ResolvedReviews has a result for each id, in the order of the request.
type ResolvedReviews struct {
	Results []ResolvedReview `json:"results"`
}

// A ResolvedReview is what came of one review among many.
type ResolvedReview struct {
	ID       string    `json:"id"`
	Outcome  string    `json:"outcome" enum:"accepted,dismissed,already_decided,closed,not_acceptable,not_found,failed"`
	OrderID  string    `json:"order_id,omitempty"`
	Detail   string    `json:"detail,omitempty" doc:"Why this request did not decide it"`
	Decision *Decision `json:"decision,omitempty" doc:"The earlier one, if it is already_decided"`
}

// An Attachment names the registered order that money is to count for.
type Attachment struct {
	OrderID string `json:"order_id"`
	Remark
	Move bool `json:"move,omitempty" doc:"Take the payment also from a registered order, which then gets a review"`
}

// A Decision is what an operator did about an order.
type Decision struct {
	Action       string    `json:"action" enum:"accept,dismiss,attach,detach"`
	ReviewID     string    `json:"review_id,omitempty"`
	Reason       string    `json:"reason,omitempty" doc:"The review's"`
	PaymentID    string    `json:"payment_id,omitempty" doc:"The one that was attached, or moved to another order"`
	OtherOrderID string    `json:"other_order_id,omitempty" doc:"The order that an attached payment came from, or that a detached one went to"`
	By           string    `json:"by"`
	Note         string    `json:"note,omitempty"`
	At           time.Time `json:"at"`
}

// ReviewFilter filters a list of reviews. An empty field matches all.
type ReviewFilter struct {
	OrderID string
	Reason  string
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

// ResolveReviews accepts or dismisses up to 1,000 reviews. One that cannot be decided does not hold the others back, and
// is no error: see each result's outcome.
func (c *Client) ResolveReviews(ctx context.Context, resolutions Resolutions) (ResolvedReviews, error) {
	return call[ResolvedReviews](ctx, c, http.MethodPost, "/v1/reviews/resolve", &resolutions)
}

// AttachReview counts the payments of an unknown_order review for a registered order, and returns that order.
func (c *Client) AttachReview(ctx context.Context, id string, to Attachment) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, reviewPath(id)+"/attach", &to)
}

func reviewPath(id string) string { return "/v1/reviews/" + url.PathEscape(id) }
