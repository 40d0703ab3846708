package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/test/harness/assert"
)

// Build builds programs into a directory. The arguments are those of go build, run at the project's root:
// any flags, and then packages such as ./cmd/ingest.
func Build(ctx context.Context, dir string, arguments ...string) error {
	root, err := projectRoot()
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-C", root, "-o", dir + "/"}, arguments)...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", strings.Join(arguments, " "), err, output)
	}
	return nil
}

var projectRoot = sync.OnceValues(func() (string, error) {
	output, err := exec.CommandContext(context.Background(), "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("find the project's root; run this inside it: %w", err)
	}
	return strings.TrimSpace(string(output)), nil
})

var binaries struct {
	sync.Mutex
	dir string
}

// Binary returns the path of a program, such as "cmd/ingest". It is built once for a package's tests, which
// must run through [Main]. All such programs share a directory.
func Binary(t testing.TB, source string) string {
	t.Helper()
	binaries.Lock()
	defer binaries.Unlock()
	if binaries.dir == "" {
		assert.Must(t, listSources())
		dir, err := tempDir()
		assert.Must(t, err)
		binaries.dir = dir
	}
	binary := filepath.Join(binaries.dir, filepath.Base(source))
	if _, err := os.Stat(binary); err != nil {
		assert.Must(t, Build(t.Context(), binaries.dir, "./"+source))
	}
	return binary
}

// listSources makes go test's cache depend on the programs' code. The cache knows only what a test imports or
// opens, and would otherwise repeat an old pass after that code has changed.
func listSources() error {
	root, err := projectRoot()
	if err != nil {
		return err
	}
	for _, name := range []string{"go.mod", "cmd", "examples", "internal", "pkg"} {
		if err := filepath.WalkDir(filepath.Join(root, name), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	return nil
}
