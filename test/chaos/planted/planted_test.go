package planted

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEachBugStillFitsTheCode(t *testing.T) {
	for _, bug := range Bugs {
		t.Run(bug.Name, func(t *testing.T) {
			flag, err := bug.Plant(t.Context(), t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			if output, err := exec.CommandContext(t.Context(), "go", "build", flag, "../../../"+bug.pkg).CombinedOutput(); err != nil {
				t.Errorf("testdata/%s.go: %v\n%s", bug.Name, err, output)
			}
		})
	}
}

func TestAMethodThatIsGoneIsNamed(t *testing.T) {
	bug := Bugs[0]
	bug.method = "Gone"
	if _, err := bug.Plant(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "Publisher.Gone") {
		t.Errorf("got %v", err)
	}
}
