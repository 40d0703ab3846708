package console

import (
	"testing"

	"github.com/tillwire/tillwire/internal/kafka/record"
)

func TestEveryRejectionReasonIsExplained(t *testing.T) {
	for _, reason := range record.Reasons {
		if _, explained := rejectionCauses[reason]; !explained {
			t.Errorf("%s has no explanation", reason)
		}
	}
}
