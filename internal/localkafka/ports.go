package localkafka

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
)

// A node binds its ports seconds after they were chosen, and again at each restart. So they lie below the
// range from which the system serves anyone who asks for a free port.
const (
	firstPort = 20000
	portCount = 12000
)

// ports hands out loopback addresses, never one twice.
type ports struct{ untried []int }

func (p *ports) next(ctx context.Context) (addr string, err error) {
	if p.untried == nil {
		p.untried = rand.Perm(portCount)
	}
	for len(p.untried) > 0 {
		addr, p.untried = fmt.Sprint("127.0.0.1:", firstPort+p.untried[0]), p.untried[1:]
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
