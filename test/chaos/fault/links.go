package fault

import (
	"context"
	"errors"
	"time"

	"github.com/tillwire/tillwire/test/chaos/site"
)

func (t *turn) cut(ctx context.Context, least, most time.Duration, links ...*site.Link) (err error) {
	for _, link := range links {
		link.Stop()
	}
	t.hold(ctx, least, most)
	for _, link := range links {
		err = errors.Join(err, link.Start())
	}
	return err
}

// slow adds up to half a second in each direction.
func (t *turn) slow(ctx context.Context, links ...*site.Link) error {
	defer impose(site.Condition{Delay: time.Duration(50+t.random.IntN(450)) * time.Millisecond}, links...)()
	t.hold(ctx, 2*time.Second, 5*time.Second)
	return nil
}

// silence may outlast the clients' timeouts, so that what they gave up on arrives after its repeat.
func (t *turn) silence(ctx context.Context, link *site.Link) error {
	defer impose(site.Condition{Silent: true}, link)()
	t.hold(ctx, 3*time.Second, 10*time.Second)
	return nil
}

func impose(condition site.Condition, links ...*site.Link) (lift func()) {
	for _, link := range links {
		link.Set(condition)
	}
	return func() { impose(site.Condition{}, links...) }
}
