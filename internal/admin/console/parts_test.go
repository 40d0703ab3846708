package console

import (
	"io/fs"
	"regexp"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A second definition replaces the first without an error.
func TestNoTwoPartsDefineOneTemplate(t *testing.T) {
	parts, err := fs.Glob(files, "templates/parts/*.html")
	Must(t, err)
	definedIn := map[string]string{}
	for _, part := range parts {
		text, err := files.ReadFile(part)
		Must(t, err)
		for _, name := range regexp.MustCompile(`\{\{-? ?define "[^"]+"`).FindAllString(string(text), -1) {
			Equal(t, "another file with "+name+" of "+part, definedIn[name], "")
			definedIn[name] = part
		}
	}
	True(t, "there are parts", len(definedIn) > 0)
}
