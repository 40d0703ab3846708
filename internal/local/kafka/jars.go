package kafka

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Version is the release of Apache Kafka that runs.
const Version = "4.2.0"

//go:embed pom.xml
var pom []byte

// fetchJars returns the directory of Kafka's jars, which Maven fills once for each user.
func fetchJars(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "tillwire", "kafka-"+Version)
	if err := os.MkdirAll(home, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(home, "lock")) // the tests of several packages start together
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	jars, partial := filepath.Join(home, "libs"), filepath.Join(home, "fetching")
	if _, err := os.Stat(jars); err == nil {
		return jars, nil
	}
	if err := errors.Join(os.RemoveAll(partial), os.WriteFile(filepath.Join(home, "pom.xml"), pom, 0o644)); err != nil {
		return "", err
	}
	maven := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--strict-checksums", "-Dkafka.version="+Version,
		"-DoutputDirectory="+partial, "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies")
	maven.Dir = home
	if output, err := maven.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetch Apache Kafka %s, which takes Maven and Java 17 or newer: %w\n%s", Version, err, output)
	}
	return jars, os.Rename(partial, jars)
}
