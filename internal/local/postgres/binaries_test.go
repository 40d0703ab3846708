package postgres

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAnInterruptedSearchStartsNoDownload(t *testing.T) {
	t.Setenv(BinVariable, "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var notices strings.Builder
	if _, err := findBinaries(ctx, "", &notices); !errors.Is(err, context.Canceled) || notices.Len() > 0 {
		t.Errorf("got %v and the notices %q, want only the cancellation", err, notices.String())
	}
}
