//go:build integration

// Package helm tests the chart in deploy/helm without a cluster.
package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	chart         = "../../deploy/helm/tillwire"
	exampleValues = "--values=../../deploy/helm/values.example.yaml"
	fullValues    = "--values=testdata/values.yaml"
)

func TestMain(m *testing.M) { harness.Main(m) }

// helm returns what helm prints. Its error has helm's own message.
func helm(t *testing.T, arguments ...string) ([]byte, error) {
	t.Helper()
	program, err := exec.LookPath("helm")
	Must(t, err)
	// The cache of go test knows only the files that this process looks at.
	for _, dir := range []string{"../../deploy", "testdata"} {
		Must(t, filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Env = []string{"HOME=" + t.TempDir()} // so that the developer's namespace and plugins play no part
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w\n%s%s", arguments[0], err, output, &stderr)
	}
	return output, nil
}

// A release is the rendered objects, by kind and name, as in "Service/tillwire-ingest".
type release map[string]gjson.Result

// render renders the chart with the example's values, and then those of the flags.
func render(t *testing.T, flags ...string) release {
	t.Helper()
	output, err := helm(t, append([]string{"template", "tillwire", chart, exampleValues}, flags...)...)
	Must(t, err)
	objects := release{}
	for decoder := yaml.NewDecoder(bytes.NewReader(output)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Must(t, err)
		object := asJSON(t, document)
		objects[object.Get("kind").Str+"/"+object.Get("metadata.name").Str] = object
	}
}

func asJSON(t *testing.T, document any) gjson.Result {
	t.Helper()
	text, err := json.Marshal(document)
	Must(t, err)
	return gjson.ParseBytes(text)
}

func readYAML(t *testing.T, path string) gjson.Result {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	var document any
	Must(t, yaml.Unmarshal(text, &document))
	return asJSON(t, document)
}

// get returns a part of an object, which must exist.
func (r release) get(t *testing.T, object, path string) gjson.Result {
	t.Helper()
	part := r[object].Get(path)
	if !part.Exists() {
		t.Fatalf("the release has no %s with %s", object, path)
	}
	return part
}

// selected returns the objects whose labels, at a path, have all of a selector's.
func (r release) selected(selector gjson.Result, labelsPath string) (names []string) {
	for name, object := range r {
		labels, matches := object.Get(labelsPath).Map(), object.Get(labelsPath).Exists()
		for key, value := range selector.Map() {
			matches = matches && labels[key].Str == value.Str
		}
		if matches {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// joined returns the items of a list, separated by spaces.
func joined(list gjson.Result) string {
	var items []string
	for _, item := range list.Array() {
		items = append(items, item.String())
	}
	return strings.Join(items, " ")
}
