package cli

import "github.com/spf13/cobra"

func respondCommands(*globals) []*cobra.Command { return nil }
