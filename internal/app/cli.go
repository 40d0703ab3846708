package app

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// Version returns the tag or the commit that the Go toolchain recorded in the binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

// Flags are embedded in the flags of each program.
type Flags struct {
	Version kong.VersionFlag `help:"Print the version."`
}

// A Program is the name, description and examples in a help page. Its commands give their examples in `example` tags.
type Program struct {
	Name, Description string
	Examples          []string
}

// Parser returns the parser that fills in a struct of flags and commands.
func (p Program) Parser(grammar any, options ...kong.Option) *kong.Kong {
	return kong.Must(grammar, append(options,
		kong.Name(p.Name), kong.Description(p.Description), kong.Help(p.printHelp),
		kong.Vars{"version": fmt.Sprintf("%s %s (%s)", p.Name, Version(), runtime.Version())},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))...)
}

func (p Program) printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	examples := p.Examples
	if command := ctx.Selected(); command != nil {
		examples = examplesOf(command)
	}
	fmt.Fprintln(ctx.Stdout, "\nExamples:")
	for _, example := range examples {
		fmt.Fprintln(ctx.Stdout, " ", example)
	}
	return nil
}

func examplesOf(command *kong.Node) []string {
	examples := strings.FieldsFunc(command.Tag.Get("example"), func(r rune) bool { return r == '\n' })
	for _, child := range command.Children {
		examples = append(examples, examplesOf(child)...)
	}
	return examples
}
