package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// printed returns what a command line prints before it exits, which it must do with status 0.
func printed(t *testing.T, arguments ...string) string {
	t.Helper()
	var out strings.Builder
	status := -1
	// The real exit would not return, so what the parser says after it does not count.
	_, _ = newParser(new(commands), kong.Writers(&out, io.Discard), kong.Exit(func(code int) { status = code })).Parse(arguments)
	Equal(t, strings.Join(arguments, " ")+": exit status", status, 0)
	return out.String()
}

var shellWord = regexp.MustCompile(`'[^']*'|\S+`)

// examplesIn returns the words of each example in a help text.
func examplesIn(t *testing.T, help string) (examples [][]string) {
	t.Helper()
	_, section, _ := strings.Cut(help, "\nExamples:\n")
	for line := range strings.Lines(section) {
		words := shellWord.FindAllString(line, -1)
		for i, word := range words {
			words[i] = strings.Trim(word, "'")
		}
		examples = append(examples, words)
	}
	if len(examples) == 0 {
		t.Errorf("there is no example in:\n%s", help)
	}
	return examples
}

// eachCommand visits the program and all its commands, each with the words that choose it.
func eachCommand(visit func(words []string, command *kong.Node)) {
	var walk func(words []string, command *kong.Node)
	walk = func(words []string, command *kong.Node) {
		visit(words, command)
		for _, child := range command.Children {
			walk(append(words[:len(words):len(words)], child.Name), child)
		}
	}
	walk(nil, newParser(new(commands)).Model.Node)
}

func TestEveryCommandHasAVersionAndExamplesThatParse(t *testing.T) {
	eachCommand(func(words []string, _ *kong.Node) {
		name := strings.Join(words, " ")
		True(t, name+" --version names the program", strings.HasPrefix(printed(t, append(words, "--version")...), "tillwire "))
		for _, example := range examplesIn(t, printed(t, append(words, "--help")...)) {
			parsed, err := newParser(new(commands)).Parse(example[1:])
			if err != nil || example[0] != "tillwire" || !strings.HasPrefix(parsed.Command(), name) {
				t.Errorf("%q is no example of %q: %v", example, name, err)
			}
		}
	})
}

func TestTheServicesHaveAVersionAndAnExampleThatParses(t *testing.T) {
	t.Parallel()
	try := func(words ...string) (string, error) {
		command := exec.CommandContext(t.Context(), Binary(t, "cmd/"+words[0]), words[1:]...)
		command.Env = []string{}
		out, err := command.CombinedOutput()
		return string(out), err
	}
	for _, name := range []string{"ingest", "processor"} {
		version, err := try(name, "--version")
		Must(t, err)
		True(t, version+" names the program, a version and Go's", regexp.MustCompile(`^`+name+` \S+ \(go.+\)\n$`).MatchString(version))
		help, err := try(name, "--help")
		Must(t, err)
		for _, example := range examplesIn(t, help) {
			// With no environment it cannot start. A complaint of the parser's would begin "NAME: error:".
			if out, _ := try(example...); !strings.HasPrefix(out, name+": ") || strings.HasPrefix(out, name+": error:") {
				t.Errorf("%q does not parse: %s", example, out)
			}
		}
	}
}

func TestTheManualListsEveryCommand(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/commands.md")
	Must(t, err)
	eachCommand(func(words []string, _ *kong.Node) {
		if len(words) == 0 {
			return
		}
		row := regexp.MustCompile("(?m)^\\| \\[?`" + strings.Join(words, "`.*`") + "`")
		True(t, strings.Join(words, " ")+" is in the table", row.Match(page))
	})
}
