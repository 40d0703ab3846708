package reconcile

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestAnAbandonedCartIsCheckedEightTimes(t *testing.T) {
	settings, since := config.Default().Reconcile, time.Now()
	var ages []time.Duration
	for at := since.Add(settings.StuckAfter.Duration); !at.IsZero(); at = nextCheck(settings, since, at) {
		ages = append(ages, at.Sub(since))
	}
	Equal(t, "ages", fmt.Sprint(ages), "[15m0s 45m0s 2h15m0s 6h45m0s 20h15m0s 60h45m0s 182h15m0s 336h0m0s]")
}

func TestARetryIsNeverAtOnceNorPastTheLongestPause(t *testing.T) {
	for _, failures := range []int{0, 1, 16, 1_000_000} {
		for first, longest := range map[time.Duration]time.Duration{time.Minute: time.Hour, 24 * time.Hour: 24 * time.Hour} {
			if pause := time.Until(retryAt(first, maxCheckRetry, failures)); pause < first/3 || pause > longest {
				t.Errorf("after %d failures, a first pause of %v has become %v", failures, first, pause)
			}
		}
	}
}
