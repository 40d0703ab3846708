package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/feed"
)

const changesRoute = "GET /v1/changes"

type changesInput struct {
	Cursor string `query:"cursor" doc:"The value of next in the previous answer. Without it, the feed begins at the oldest event"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Wait   string `query:"wait" example:"25s" doc:"How long to hold an empty answer back, up to 30s. A bare number is seconds"`
}

// changes is admin.Changes with the events as they were published, whichever version did that.
type changes struct {
	Data []json.RawMessage `json:"data" doc:"CloudEvents as in order-status.schema.json, each order's oldest first"`
	Next string            `json:"next" doc:"The cursor after them, also if there are none"`
}

func (a *API) listChanges(ctx context.Context, in *changesInput) (*response[changes], error) {
	wait, ok := parseWait(in.Wait)
	if !ok {
		return nil, invalid("query.wait", "must be a duration from 0s to 30s, such as 25s")
	}
	page, err := a.Feed.Read(ctx, in.Cursor, in.Limit, wait)
	switch {
	case errors.Is(err, feed.ErrBusy):
		return nil, huma.ErrorWithHeaders(huma.Error429TooManyRequests(err.Error()), http.Header{"Retry-After": {"1"}})
	case errors.Is(err, kafka.ErrReadDenied):
		return nil, huma.Error503ServiceUnavailable(kafka.ErrReadDenied.Error() + "; grant it Read on " + a.Cluster.Status)
	default:
		return &response[changes]{changes{append([]json.RawMessage{}, page.Events...), page.Next}}, err
	}
}

func parseWait(text string) (wait time.Duration, ok bool) {
	if text == "" {
		return 0, true
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	return wait, err == nil && wait >= 0 && wait <= feed.MaxWait
}
