// Package cli holds one file for each command. The commands only connect flags to the other packages.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillmoat/skillmoat/internal/report"
)

// The exit codes of every command that judges.
const (
	exitPass   = 0
	exitBlock  = 1
	exitError  = 2
	exitReview = 3
)

// exitStatus ends a command that has already said all it has to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// globals are the flags that every command takes.
type globals struct {
	root string
}

// Run runs the command line, and returns the exit code.
func Run(arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var g globals
	root := &cobra.Command{
		Use:           "skillmoat",
		Short:         "Review the skills, plugins and subagents that AI agents load",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&g.root, "root", "/", "`folder` that system paths are looked up under")
	root.AddCommand(scanCommand(&g), explainCommand())
	root.SetArgs(arguments)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := root.ExecuteContext(ctx)
	if status, isStatus := errors.AsType[exitStatus](err); isStatus {
		return int(status)
	}
	if err != nil {
		complain(stderr, err.Error())
		return exitError
	}
	return exitPass
}

func complain(stderr io.Writer, problem string) {
	lines := strings.Split(strings.TrimSpace(problem), "\n")
	for i, line := range lines {
		lines[i] = report.Printable(line)
	}
	_, _ = fmt.Fprintf(stderr, "skillmoat: %s\n", strings.Join(lines, "\n  "))
}

func version() string {
	if info, found := debug.ReadBuildInfo(); found && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
