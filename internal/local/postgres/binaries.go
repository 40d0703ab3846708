package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres"
	"github.com/gofrs/flock"

	"github.com/tillwire/tillwire/internal/local/process"
)

const (
	// BinVariable names a directory of PostgreSQL's programs to use, or is "download".
	BinVariable = "TILLWIRE_POSTGRES_BIN"

	oldestMajor       = 15
	downloadedVersion = embeddedpostgres.V17
)

var installPatterns = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin", "/Applications/Postgres.app/Contents/Versions/*/bin",
}

// findBinaries returns a directory of PostgreSQL's programs: installed ones if there are any, or else a
// download. If wantMajor is set, they are of that version, since no other opens existing data.
func findBinaries(ctx context.Context, wantMajor string, notices io.Writer) (string, error) {
	fits := func(dir string) bool {
		major := majorVersion(ctx, dir)
		return major >= oldestMajor && (wantMajor == "" || wantMajor == strconv.Itoa(major))
	}
	switch dir := os.Getenv(BinVariable); {
	case dir == "":
		dirs := installed()
		if at := slices.IndexFunc(dirs, fits); at >= 0 {
			return dirs[at], nil
		}
	case dir != "download" && fits(dir):
		return filepath.Abs(dir)
	case dir != "download":
		return "", fmt.Errorf("%s is %s, which has no programs of PostgreSQL %s", BinVariable, dir,
			cmp.Or(wantMajor, strconv.Itoa(oldestMajor)+" or newer"))
	}
	if ctx.Err() != nil { // then the search was cut short, and says nothing of what is installed
		return "", ctx.Err()
	}
	dir, err := download(ctx, notices)
	if err != nil {
		return "", fmt.Errorf("found no PostgreSQL %d or newer, and cannot download one; install it, or set %s: %w", oldestMajor, BinVariable, err)
	}
	if !fits(dir) {
		return "", fmt.Errorf("the data was made by PostgreSQL %s, which is not installed; set %s to its programs", wantMajor, BinVariable)
	}
	return dir, nil
}

func installed() (dirs []string) {
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		dirs = append(dirs, matches...)
	}
	if path, err := exec.LookPath("initdb"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil { // not all of its siblings need have a link
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	slices.Reverse(dirs) // the one on PATH, then the newest
	return dirs
}

var versionText = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

func majorVersion(ctx context.Context, dir string) int {
	output, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output() // a failure has no version in it
	if match := versionText.FindSubmatch(output); match != nil {
		major, _ := strconv.Atoi(string(match[1]))
		return major
	}
	return 0
}

// cacheDir is the user's own, but the system's for root: PostgreSQL then runs as another user, who could
// not start a program below root's home.
func cacheDir(uid int) (string, error) {
	if uid == 0 {
		return "/var/cache", nil
	}
	return os.UserCacheDir()
}

// download fetches a build from Maven Central, once for each user.
func download(ctx context.Context, notices io.Writer) (string, error) {
	cache, err := cacheDir(os.Geteuid())
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "tillwire")
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(cache, "postgres.lock")) // the tests of several packages start together
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	home := filepath.Join(cache, "postgres-"+string(downloadedVersion))
	bin := filepath.Join(home, "bin")
	if majorVersion(ctx, bin) > 0 {
		return bin, nil
	}
	fmt.Fprintf(notices, "Downloading PostgreSQL %s into %s\n", downloadedVersion, home)
	port, err := process.FreePort()
	if err != nil {
		return "", err
	}
	// The library downloads only as a step of starting a server, which it cannot do as root. So its verdict
	// counts only if the programs are not there afterwards.
	scratch := filepath.Join(cache, "scratch")
	trial := embeddedpostgres.NewDatabase(embeddedpostgres.DefaultConfig().Version(downloadedVersion).
		CachePath(cache).BinariesPath(home).RuntimePath(scratch).Port(uint32(port)).Logger(io.Discard))
	if err = trial.Start(); err == nil {
		err = trial.Stop()
	}
	if majorVersion(ctx, bin) == 0 {
		return "", errors.Join(errors.New("the download does not run here"), err)
	}
	return bin, os.RemoveAll(scratch)
}
