// Command collector-evaluator scores production chats from their OpenTelemetry spans.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set by the linker in release builds.
var version string

// commands holds each command, added by the file that defines it.
var commands []kong.Option

func command(name, help string, definition any) {
	commands = append(commands, kong.DynamicCommand(name, help, "", definition))
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one kills at once.
	context.AfterFunc(ctx, stop)

	unsetEmptyVariables()
	var shared globals
	parser := kong.Must(&shared, append(commands,
		kong.Name("collector-evaluator"),
		kong.Description("Scores production chats from their OpenTelemetry spans."),
		kong.Vars{"version": "collector-evaluator " + cmp.Or(version, moduleVersion())},
		kong.DefaultEnvars("EVALUATOR"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	chosen, err := parser.Parse(args)
	if err != nil {
		exit(2, fmt.Errorf("%w (see --help)", err))
	}
	if err := chosen.Run(&shared); err != nil {
		exit(1, err)
	}
}

// unsetEmptyVariables is for compose files, which pass unset variables on as empty.
func unsetEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "EVALUATOR_") {
			_ = os.Unsetenv(name)
		}
	}
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "collector-evaluator:", err)
	os.Exit(status)
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
