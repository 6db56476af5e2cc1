// Command skillmoat reviews the skills, plugins and subagents that AI agents load.
package main

import (
	"os"
	"runtime/debug"

	"github.com/skillmoat/skillmoat/internal/cli"
)

func main() {
	// Little of what a scan allocates lives long, so collecting less often saves time at a bounded cost in memory.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(320 << 20)
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
