package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillmoat/skillmoat/internal/scan"
	"github.com/skillmoat/skillmoat/internal/server/api"
)

// addSkillFlag adds --skill, and returns the way to its digest.
func addSkillFlag(command *cobra.Command) func() (string, error) {
	skill := command.Flags().String("skill", "", "the folder or digest of the `skill` that does the task")
	return func() (string, error) {
		if *skill == "" || strings.HasPrefix(*skill, "sha256:") {
			return *skill, nil
		}
		whole, err := (&scan.Scanner{}).Scan(command.Context(), []string{*skill}).Whole(*skill)
		if err != nil {
			return "", err
		}
		return whole.Digest, nil
	}
}

func mcpCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:     "mcp TASK",
		Short:   "Give an agent the gateway's tools over standard input and output",
		Example: "  claude mcp add company -- skillmoat mcp triage",
		Args:    cobra.ExactArgs(1),
	}
	skill := addSkillFlag(command)
	return g.loggedIn(command, func(r *remote) error {
		ctx, stop := untilStopped(r.Context())
		defer stop()
		digest, err := skill()
		if err != nil {
			return err
		}
		task, err := r.StartTask(ctx, r.arguments[0], digest)
		if err != nil {
			return err
		}
		return errors.Join(task.Bridge(ctx, r.InOrStdin(), r.OutOrStdout()), task.Close())
	})
}

func taskCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:     "task TASK",
		Short:   "Print a short-lived token for the gateway and the HTTP route",
		Example: `  curl -H "Authorization: Bearer $(skillmoat task triage)" https://moat.example/http/gitlab/api/v4/projects`,
		Args:    cobra.ExactArgs(1),
	}
	skill := addSkillFlag(command)
	return g.reporting(command, func(r *remote) error {
		digest, err := skill()
		if err != nil {
			return err
		}
		return ask(r, "POST /tasks", api.NewTask{Task: r.arguments[0], Skill: digest}, func(t api.Task) [][]string { return sentence("%s", t.Value) })
	})
}
