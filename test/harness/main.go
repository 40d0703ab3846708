package harness

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

var cleanups struct {
	sync.Mutex
	all []func()
}

// AtExit adds to what [Main] does after the tests.
func AtExit(cleanup func()) {
	cleanups.Lock()
	defer cleanups.Unlock()
	cleanups.all = append(cleanups.all, cleanup)
}

// Main runs a package's tests, stops the servers that they shared, and fails if a goroutine is left running.
func Main(m *testing.M) {
	// These tests mostly wait, so more can run at once than there are cores. The command line still decides.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	status := m.Run()
	for _, cleanup := range slices.Backward(cleanups.all) {
		cleanup()
	}
	if status == 0 { // a test that has failed may not have stopped what it started
		http.DefaultClient.CloseIdleConnections()
		if err := goleak.Find(); err != nil {
			fmt.Fprintln(os.Stderr, "after the tests:", err)
			status = 1
		}
	}
	os.Exit(status)
}

// tempDir makes a directory that lasts until [Main] ends.
func tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "tillwire-test-")
	AtExit(func() { _ = os.RemoveAll(dir) })
	return dir, err
}

// sharedServers returns servers that stop when [Main] ends, and a directory for their data.
func sharedServers() (*Servers, string, error) {
	dir, err := tempDir()
	servers := &Servers{}
	AtExit(servers.Stop)
	return servers, dir, err
}
