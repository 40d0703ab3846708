package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads and checks a config file.
func Load(path string) (*Config, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read config: %w", err)
	}
	return Parse(path, content)
}

// Parse reads and checks the content of a config file. Errors name the file, the line and the key.
func Parse(name string, content []byte) (*Config, error) {
	root := Section{file: name}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	if err != nil {
		return nil, root.explain(err)
	}
	tree, err := parser.ParseBytes(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), 0)
	if err != nil {
		return nil, fmt.Errorf("%w%s", root.explain(err), pastingHint(text))
	}
	documents := slices.DeleteFunc(tree.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.DirectiveType
	})
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s: must hold one YAML document, with at least the key endpoints", name)
	}
	root.node = documents[0].Body
	ast.Walk(corrector{}, root.node)
	// The parser has refused repeated keys. To the decoder, one that overrides a merged key looks like another.
	root.decoder = yaml.NewDecoder(strings.NewReader(""), yaml.Strict(), yaml.AllowDuplicateMapKey())

	file := struct {
		Config    `yaml:",inline"`
		Endpoints map[string]ast.Node `yaml:"endpoints"`
	}{Config: Default()}
	if err := root.decoder.DecodeFromNode(root.node, &file); err != nil {
		return nil, root.explain(err)
	}
	config := &file.Config
	for _, name := range slices.Sorted(maps.Keys(file.Endpoints)) {
		endpoint, err := newEndpoint(name, root.endpoint(name, file.Endpoints[name]))
		if err != nil {
			return nil, err
		}
		config.Endpoints = append(config.Endpoints, endpoint)
	}
	return config, config.validate(root)
}

// pastingHint explains a syntax error that comes from pasting text, which the parser's own message does not.
func pastingHint(text []byte) string {
	switch lines := "\n" + string(text); {
	case strings.Contains(lines, "\n```"):
		return "; take out the lines with ```, which are Markdown's"
	case strings.Contains(lines, "\u00a0"):
		return "; the file has no-break spaces, which YAML does not take for spaces"
	case strings.Contains(lines, "\n\t"):
		return "; indent with spaces, since YAML takes no tabs there"
	default:
		return ""
	}
}

// A Section is a part of the file. It knows its line numbers, so that an error can point at one.
type Section struct {
	file    string
	path    string // ends in a dot, unless this is the root
	node    ast.Node
	decoder *yaml.Decoder // shared, since it remembers the file's anchors
}

func (s Section) endpoint(name string, node ast.Node) Section {
	s.path, s.node = "endpoints."+name+".", node
	return s
}

// Require returns nil if ok, and otherwise an error with the message, the key and its line.
func (s Section) Require(key string, ok bool, message string) error {
	if ok {
		return nil
	}
	where := s.file
	if line := s.line(key); line > 0 {
		where = fmt.Sprintf("%s:%d", s.file, line)
	}
	return fmt.Errorf("%s: %s %s", where, strings.TrimSuffix(s.path+key, "."), redactSecrets(message))
}

// Path returns where a file is that the config names. A relative path starts at the config's folder.
func (s Section) Path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(s.file), name)
}

// Key returns the key for [Section.Require] of an entry whose name is the user's, and so may hold dots.
func Key(under, entry string) string {
	if name.MatchString(entry) {
		return under + "." + entry
	}
	return under + ".'" + strings.ReplaceAll(entry, "'", `\'`) + "'"
}

// line returns the line of a key, or of the nearest part of the file that lacks it, or 0.
func (s Section) line(key string) int {
	if s.node == nil {
		return 0
	}
	for ; key != ""; key = key[:max(0, strings.LastIndex(key, "."))] {
		if path, err := yaml.PathString("$." + key); err == nil {
			if node, err := path.FilterNode(s.node); err == nil && node != nil {
				return node.GetToken().Position.Line
			}
		}
	}
	if s.path == "" {
		return 0
	}
	return s.node.GetToken().Position.Line
}

// explain rewrites the library's error without its excerpt of the file, where a secret may have been pasted.
func (s Section) explain(err error) error {
	var mismatch *yaml.TypeError
	var located yaml.Error
	switch {
	case errors.As(err, &mismatch):
		return fmt.Errorf("%s:%d: expected %s here", s.file, mismatch.Token.Position.Line, describe(mismatch.DstType))
	case errors.As(err, &located) && located.GetToken() != nil:
		return fmt.Errorf("%s:%d: %s", s.file, located.GetToken().Position.Line, redactSecrets(located.GetMessage()))
	default:
		return fmt.Errorf("%s: %s", s.file, redactSecrets(err.Error()))
	}
}
