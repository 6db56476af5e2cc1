// Command write-manual writes the man pages and the shell completions into a folder, for packaging.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/skillmoat/skillmoat/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: write-manual FOLDER")
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	man, completions := filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Skillmoat"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "skillmoat.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "skillmoat.zsh")),
		root.GenFishCompletionFile(filepath.Join(completions, "skillmoat.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "skillmoat.ps1"))); err != nil {
		log.Fatal(err)
	}
}
