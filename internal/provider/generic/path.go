package generic

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// A path is the names that lead from the top of a body to a value.
type path []string

// A source is where a field is read: at no path, at one, or at several. Of the order's id the first that is present
// counts, and any other field's values are joined.
type source []path

// joiner stands between the paths of a source, and between their values.
const joiner = "+"

// What JSONPath and templates give a meaning is refused, rather than looked for as part of a name.
var pathShape = regexp.MustCompile(`^` + namePattern + `(\.` + namePattern + `)*$`)

const namePattern = `(?:\\.|[^\\.\[\]{}*$/\s])+`

func parseSource(text string) (source, error) {
	var paths source
	for part := range strings.SplitSeq(text, joiner) {
		part = strings.TrimSpace(part)
		if !pathShape.MatchString(part) {
			return nil, errors.New("must be a path of names and positions, such as data.items.0.id")
		}
		paths = append(paths, splitPath(part))
	}
	return paths, nil
}

// parseCondition splits "path = a | b" into the path and the values. A path alone has none.
func parseCondition(text string) (pathText string, values []string) {
	pathText, listed, compared := strings.Cut(text, "=")
	if compared {
		for value := range strings.SplitSeq(listed, "|") {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return pathText, values
}

// splitPath splits a well-formed path at the dots that no backslash escapes.
func splitPath(text string) (names path) {
	var name []byte
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '.':
			names, name = append(names, string(name)), name[:0]
		case '\\':
			i++
			name = append(name, text[i])
		default:
			name = append(name, text[i])
		}
	}
	return append(names, string(name))
}

func (p path) String() string { return strings.Join(p, ".") }

// holds reports whether another path leads through this one's value.
func (p path) holds(other path) bool { return len(p) < len(other) && slices.Equal(p, other[:len(p)]) }

func (s source) has(p path) bool {
	return slices.ContainsFunc(s, func(own path) bool { return slices.Equal(own, p) })
}

func (s source) String() string {
	parts := make([]string, len(s))
	for i, p := range s {
		parts[i] = p.String()
	}
	return strings.Join(parts, " "+joiner+" ")
}
