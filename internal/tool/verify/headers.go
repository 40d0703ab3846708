package verify

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	startLine = regexp.MustCompile(`^([A-Z]+ \S+ HTTP/[\d.]+|POST \S+|HTTP/[\d.]+ \d{3}.*)$`)
	curlFlag  = regexp.MustCompile(`(?:^|\s)(?:-H|--header)\s*(?:'([^']*)'|"([^"]*)")`)
	// The name ends at a colon, at a table's tab, or at the equals sign of a CGI variable.
	namedLine = regexp.MustCompile(`^(:?[\w-]+)(?: *[:\t]|=)\s*(.*)$`)
	bareName  = regexp.MustCompile(`^:?[A-Za-z][\w-]*$`)
)

// ParseHeaders reads headers as lines, as a curl command or as JSON. Its errors quote nothing, since a header may be a
// password.
func ParseHeaders(content []byte) (http.Header, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(decoded))
	header := http.Header{}
	switch start := strings.TrimSpace(text); {
	case strings.HasPrefix(start, "{"), strings.HasPrefix(start, "["):
		err = readJSON(header, text)
	case strings.HasPrefix(start, "curl "), strings.HasPrefix(start, "-H"), strings.HasPrefix(start, "--header"):
		var lines []string
		for _, flag := range curlFlag.FindAllStringSubmatch(text, -1) {
			lines = append(lines, flag[1]+flag[2])
		}
		err = readLines(header, lines)
	default:
		err = readLines(header, requestLines(strings.Split(text, "\n")))
	}
	if err == nil && len(header) == 0 {
		err = errors.New("it holds no header")
	}
	return header, err
}

// requestLines blanks what `curl -v` prints around a request, so that the others keep their numbers.
func requestLines(lines []string) []string {
	sent := make([]string, len(lines))
	var verbose bool
	for i, line := range lines {
		if rest, marked := strings.CutPrefix(line, "> "); marked {
			sent[i], verbose = rest, true
		}
	}
	if verbose {
		return sent
	}
	return lines
}

func readLines(header http.Header, lines []string) error {
	var onTheWire bool // a start line came first, so a blank line ends the headers
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		parts := namedLine.FindStringSubmatch(line)
		switch {
		case line == "" && onTheWire && len(header) > 0:
			return nil
		case line == "", strings.HasPrefix(line, "#"):
		case startLine.MatchString(line):
			onTheWire = true
		case parts != nil && (parts[2] != "" || !holdsValue(lines, i+1)):
			addHeader(header, parts[1], parts[2])
		case bareName.MatchString(strings.TrimSuffix(line, ":")) && i+1 < len(lines) && strings.TrimSpace(lines[i+1]) != "":
			// A browser's tools copy the name and the value on a line each.
			i++
			addHeader(header, strings.TrimSuffix(line, ":"), lines[i])
		default:
			return fmt.Errorf("line %d is not of the form Name: value", i+1)
		}
	}
	return nil
}

var nextHeader = regexp.MustCompile(`^:?[\w-]+:(\s|$)`)

// holdsValue tells the value of the name above it from the header that follows an empty one.
func holdsValue(lines []string, at int) bool {
	return at < len(lines) && strings.TrimSpace(lines[at]) != "" && !nextHeader.MatchString(strings.TrimSpace(lines[at]))
}

// readJSON takes an object of strings or of lists of them, or a list of names and values as HAR has. Either
// may be under "headers", as in a gateway's log.
func readJSON(header http.Header, text string) error {
	if !gjson.Valid(text) {
		return errors.New("it begins like JSON, but is not")
	}
	all := gjson.Parse(text)
	if inner := all.Get("headers"); inner.Type == gjson.JSON {
		all = inner
	}
	for name, values := range all.ForEach {
		if all.IsArray() {
			name, values = values.Get("name"), values.Get("value")
		}
		for _, value := range values.Array() {
			if value.Type != gjson.JSON {
				addHeader(header, name.Str, value.String())
			}
		}
	}
	return nil
}

func addHeader(header http.Header, name, value string) {
	if variable, cgi := strings.CutPrefix(name, "HTTP_"); cgi {
		name = strings.ReplaceAll(variable, "_", "-")
	}
	value = strings.TrimSpace(value)
	if len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
		value = value[1 : len(value)-1]
	}
	if httpguts.ValidHeaderFieldName(name) { // HTTP/2's :path and the like are none
		header.Add(name, value)
	}
}
