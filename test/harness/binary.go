package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/test/harness/assert"
)

var binaries = struct {
	sync.Mutex
	bySource map[string]string
}{bySource: map[string]string{}}

// Binary returns the path of the program whose source is in a directory. It is built once for a package's
// tests, which must run through [Main].
func Binary(t testing.TB, source string) string {
	t.Helper()
	binaries.Lock()
	defer binaries.Unlock()
	if binary, built := binaries.bySource[source]; built {
		return binary
	}
	_, err := os.ReadDir(source) // tells the test cache that the result depends on these files
	assert.Must(t, err)
	dir, err := os.MkdirTemp("", "tillwire-binary-") //nolint:usetesting // it outlives the test
	assert.Must(t, err)
	AtExit(func() { _ = os.RemoveAll(dir) })
	binary := filepath.Join(dir, filepath.Base(source))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, source).CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", source, err, output)
	}
	binaries.bySource[source] = binary
	return binary
}
