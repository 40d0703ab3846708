package poll

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWaitEndsAtThePassOrWithTheLastComplaint(t *testing.T) {
	for needed, want := range map[int]string{3: "<nil>", 4: "gave up waiting until done (2.5s has passed): only 3"} {
		synctest.Test(t, func(t *testing.T) {
			checks := 0
			err := Policy{Interval: time.Second, Limit: 2500 * time.Millisecond}.Until(t.Context(), "done", func() error {
				checks++
				return Require(checks == needed, "only %d", checks)
			})
			if fmt.Sprint(err) != want {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}
