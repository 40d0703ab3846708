// Package planted builds the services with a bug in them, to show that the fault run would find it. The bugs
// exist only in the compiler's overlay: the services' own code has no switch for them.
package planted

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/fault"
)

//go:embed testdata/*.go
var wrappers embed.FS

// A Bug wraps one method. The real one gets "sound" before its name, and testdata/NAME.go takes its place.
type Bug struct {
	Name string
	// The faults of Lanes bring it out, and the checker must then report Symptom.
	Lanes   []fault.Lane
	Symptom check.Kind

	pkg, receiver, method string
}

// Bugs are the classic mistakes.
var Bugs = []Bug{
	{"early-200", []fault.Lane{{Part: fault.Kafka, Faults: []fault.Fault{fault.CutKafka}}}, check.Lost, "internal/ingest", "*Publisher", "publishAll"},
	{"no-dedup", nil, check.Doubled, "internal/engine", "*Engine", "Apply"},
	{"offsets-first", []fault.Lane{{Part: fault.Database, Faults: []fault.Fault{fault.LoseCommits, fault.LoseCommits, fault.LoseCommits}}},
		check.Lost, "internal/engine", "*Engine", "Apply"},
	{"no-cancel", nil, check.ShippedWrongly, "internal/engine", "*Engine", "Cancel"},
	{"movements-again", nil, check.Unbalanced, "internal/core/payment", "*Payment", "MovementsSince"},
	{"any-transition", nil, check.TakenBack, "internal/core/order", "Status", "leadsTo"},
	{"any-answer", refusals, check.Undelivered, "internal/processor/delivery", "answer", "delivered"},
	{"no-holding-back", refusals, check.Reordered, "internal/store", "*Store", "StepDelivery"},
}

var refusals = []fault.Lane{{Part: fault.Receiver, Faults: []fault.Fault{fault.RefuseRequests}}}

// Plant writes the bug's overlay into a directory, and returns the flag that has go build use it.
func (b Bug) Plant(ctx context.Context, dir string) (flag string, err error) {
	listed, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", "github.com/tillwire/tillwire/"+b.pkg).Output()
	if err != nil {
		return "", fmt.Errorf("find %s: %w", b.pkg, err)
	}
	pkgDir := strings.TrimSpace(string(listed))
	path, renamed, err := b.rename(pkgDir)
	if err != nil {
		return "", err
	}
	wrapper, err := wrappers.ReadFile("testdata/" + b.Name + ".go")
	if err != nil {
		return "", err
	}

	renamedPath, wrapperPath, overlayPath := filepath.Join(dir, "renamed.go"), filepath.Join(dir, "wrapper.go"), filepath.Join(dir, "overlay.json")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {path: renamedPath, filepath.Join(pkgDir, "planted.go"): wrapperPath}})
	return "-overlay=" + overlayPath, errors.Join(err, os.MkdirAll(dir, 0o755),
		os.WriteFile(renamedPath, renamed, 0o600), os.WriteFile(wrapperPath, wrapper, 0o600), os.WriteFile(overlayPath, overlay, 0o600))
}

// rename returns the file that declares the method, and its text with the method renamed.
func (b Bug) rename(pkgDir string) (path string, renamed []byte, err error) {
	paths, err := filepath.Glob(filepath.Join(pkgDir, "*.go"))
	if err != nil {
		return "", nil, err
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", nil, err
		}
		if before, after, found := bytes.Cut(text, fmt.Appendf(nil, " %s) %s(", b.receiver, b.method)); found {
			return path, fmt.Appendf(nil, "%s %s) sound%s(%s", before, b.receiver, b.method, after), nil
		}
	}
	return "", nil, fmt.Errorf("%s has no method %s.%s any more; find the planted bug %s another", b.pkg, b.receiver, b.method, b.Name)
}
