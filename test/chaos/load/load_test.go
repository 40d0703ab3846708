package load

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/test/chaos/check"
)

func scripts(seed uint64) (all []script) {
	random := rand.New(rand.NewPCG(seed, 0))
	for number := range 5000 {
		all = append(all, write(random, number, time.Unix(1_800_000_000, 0)))
	}
	return all
}

func TestASeedFixesTheStories(t *testing.T) {
	if !reflect.DeepEqual(scripts(1), scripts(1)) || reflect.DeepEqual(scripts(1), scripts(2)) {
		t.Error("the same seed must give the same stories, and another seed others")
	}
}

func TestEveryEndpointGetsStoriesAndRepeats(t *testing.T) {
	_, senders := Config(t.TempDir())
	l, err := New(Options{Config: senders})
	if err != nil {
		t.Fatal(err)
	}
	repeated := map[string]bool{}
	for _, s := range scripts(1) {
		for i := 1; i < len(s.deliveries); i++ {
			repeated[s.source.name] = repeated[s.source.name] || s.deliveries[i].EventID != "" && s.deliveries[i].EventID == s.deliveries[i-1].EventID
		}
	}
	for name := range l.endpoints {
		if !repeated[name] && !slices.Contains([]string{Misread, AlsoMisread, rekeyed}, name) {
			t.Errorf("%s is never sent an event twice", name)
		}
	}
}

func TestEachChangeOfTheConfigIsValidAndChangesOneEndpoint(t *testing.T) {
	first, _ := Config(t.TempDir())
	for name, changed := range map[string]string{
		Misread: CorrectMapping(first, Misread), AlsoMisread: CorrectMapping(first, AlsoMisread), rekeyed: ChangeOrderKey(first),
	} {
		settings, err := config.Parse(name, []byte(changed))
		if err == nil {
			_, err = endpoint.NewSet(settings)
		}
		differing := slices.DeleteFunc(strings.Split(changed, "\n"), func(line string) bool { return strings.Contains(first, line) })
		if err != nil || len(differing) != 1 || !strings.HasPrefix(differing[0], "  "+name+":") {
			t.Errorf("%s: the changed lines are %q, and the error is %v", name, differing, err)
		}
	}
}

func TestOnlyACertainRefusalCountsAsFailed(t *testing.T) {
	for _, c := range []struct {
		status int
		err    error
		want   check.Outcome
	}{
		{http.StatusOK, nil, check.OK},
		{http.StatusBadRequest, nil, check.Failed},
		{http.StatusTooManyRequests, nil, check.Failed},
		{http.StatusServiceUnavailable, nil, check.Unknown},
		{0, fmt.Errorf("dial: %w", syscall.ECONNREFUSED), check.Failed},
		{0, syscall.ECONNRESET, check.Unknown},
		{0, errors.New("timeout"), check.Unknown},
	} {
		if got := outcome(c.status, c.err); got != c.want {
			t.Errorf("status %d and error %v: got %s, want %s", c.status, c.err, got, c.want)
		}
	}
}
