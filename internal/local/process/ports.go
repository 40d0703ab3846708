package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// A child binds its ports a while after they were chosen, and again at each restart. So they lie below the
// range from which the system serves anyone who asks for a free port, or dials out.
const (
	firstPort = 20000
	portCount = 12000
)

var ports struct {
	sync.Mutex
	untried []int
}

// FreeAddr returns a loopback address that a child can keep across restarts, and never the same one twice.
func FreeAddr(ctx context.Context) (addr string, err error) {
	ports.Lock()
	defer ports.Unlock()
	if ports.untried == nil {
		ports.untried = rand.Perm(portCount)
	}
	for len(ports.untried) > 0 {
		addr, ports.untried = fmt.Sprint("127.0.0.1:", firstPort+ports.untried[0]), ports.untried[1:]
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr); err == nil {
			return addr, listener.Close()
		}
	}
	return "", fmt.Errorf("no port from %d to %d is free", firstPort, firstPort+portCount-1)
}
