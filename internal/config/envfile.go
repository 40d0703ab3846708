package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileSuffix turns a variable's name into that of the one which names a file with its value.
const FileSuffix = "_FILE"

const maxValueBytes = 1 << 20

// CheckFiles reads the file of every TILLWIRE_*_FILE variable, so that a missing file stops the start instead of
// silently leaving a default.
func (e Env) CheckFiles() error {
	var problems []error
	for _, variable := range slices.Sorted(maps.Keys(e)) {
		name, isFile := strings.CutSuffix(variable, FileSuffix)
		switch {
		case !isFile || !strings.HasPrefix(name, "TILLWIRE_") || e[variable] == "":
		case name == File:
			problems = append(problems, fmt.Errorf("there is no %s; %s names the config file", variable, File))
		default:
			_, err := e.Lookup(name)
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

// readValue returns a file's text without a byte order mark or surrounding white space.
func readValue(path string) (string, error) {
	content, err := readAtMost(path, maxValueBytes+1)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failure.Err // without the path, which may be the secret itself, in the wrong variable
	}
	value := strings.TrimSpace(string(content))
	switch {
	case err != nil:
		return "", err
	case len(content) > maxValueBytes:
		return "", errors.New("it is larger than 1 MiB")
	case value == "":
		return "", errors.New("it is empty")
	}
	return value, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
}
