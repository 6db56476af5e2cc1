// Command skillmoat reviews the skills, plugins and subagents that AI agents load.
package main

import (
	"os"

	"github.com/skillmoat/skillmoat/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
