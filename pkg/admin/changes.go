package admin

import (
	"context"
	"iter"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// followWait stays below the default client's timeout.
const followWait = 20 * time.Second

// Changes are status events, each order's oldest first.
type Changes struct {
	Data []orderstatus.Event `json:"data"`
	// Next is the cursor after them. Store it once they are handled, best in the same transaction.
	Next string `json:"next"`
}

// Changes returns the events after a page's cursor, or the oldest ones for no cursor. If there are none, it waits for
// some, which the HTTP client's timeout must allow. A [*Problem] of status 410 means that events after the cursor are gone.
func (c *Client) Changes(ctx context.Context, page Page, wait time.Duration) (Changes, error) {
	return call[Changes](ctx, c, http.MethodGet, "/v1/changes"+page.query("wait", wait.String()), noBody)
}

// FollowChanges yields the events after a page's cursor as they are published, some at a time. It ends when ctx does,
// or after it has yielded an error. Call it again with the last Next to go on.
func (c *Client) FollowChanges(ctx context.Context, page Page) iter.Seq2[Changes, error] {
	return func(yield func(Changes, error) bool) {
		for page := page; ; {
			changes, err := c.Changes(ctx, page, followWait)
			if err != nil {
				if ctx.Err() == nil {
					yield(Changes{}, err)
				}
				return
			}
			if len(changes.Data) > 0 && !yield(changes, nil) {
				return
			}
			page.Cursor = changes.Next
		}
	}
}
