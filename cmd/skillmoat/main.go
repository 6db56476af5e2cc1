// Command skillmoat reviews the skills, plugins and subagents that AI agents load.
package main

import (
	"os"
	"runtime/debug"

	"github.com/skillmoat/skillmoat/internal/cli"
)

func main() {
	// Little of what a scan allocates lives long, so it is the memory limit that paces the collector.
	debug.SetGCPercent(1600)
	debug.SetMemoryLimit(256 << 20)
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
