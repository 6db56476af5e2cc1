package cli

import "github.com/spf13/cobra"

func serverCommands(*globals) []*cobra.Command { return nil }
