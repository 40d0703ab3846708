// Package docs checks the Markdown files.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	absolute    = regexp.MustCompile(`^[a-z]+:`)
)

func TestEveryRelativeLinkAndAnchorResolves(t *testing.T) {
	checked, broken := checkLinks(t, os.DirFS("../.."))
	if checked == 0 || len(broken) > 0 {
		t.Errorf("of %d links, these lead nowhere:\n%s", checked, strings.Join(broken, "\n"))
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	_, broken := checkLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("# Top\n[a](docs) [b](docs/a.md#the-apis-key-1) [c](#top) [d](https://example.com) `[e](code)`\n" +
			"[f](gone.md) [g](docs/a.md#comment)")},
		"docs/a.md": {Data: []byte("## The API's `key`\n## The API's key\n```sh\n# comment\n```\n[h](../README.md#top) [i](#top)")},
	})
	if want := []string{"README.md: gone.md", "README.md: docs/a.md#comment", "docs/a.md: #top"}; !slices.Equal(broken, want) {
		t.Errorf("got %q, want %q", broken, want)
	}
}

func checkLinks(t *testing.T, root fs.FS) (checked int, broken []string) {
	t.Helper()
	if err := fs.WalkDir(root, ".", func(page string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(page) != ".md" {
			return err
		}
		text, err := prose(root, page)
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
			if target := match[1]; !absolute.MatchString(target) {
				if checked++; !resolves(root, page, target) {
					broken = append(broken, page+": "+target)
				}
			}
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return checked, broken
}

func resolves(root fs.FS, page, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if anchor == "" {
		_, err := fs.Stat(root, page)
		return err == nil
	}
	text, err := prose(root, page)
	return err == nil && slices.Contains(anchors(text), anchor)
}

func prose(root fs.FS, page string) (string, error) {
	text, err := fs.ReadFile(root, page)
	return codeBlock.ReplaceAllString(string(text), ""), err
}

// anchors names the headings as GitHub does.
func anchors(text string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprint(name, "-", seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}
