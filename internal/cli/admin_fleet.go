package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillmoat/skillmoat/internal/report"
	"github.com/skillmoat/skillmoat/internal/server/api"
	"github.com/skillmoat/skillmoat/internal/server/client"
)

func adminFleetCommands(g *globals) []*cobra.Command {
	return slices.Concat(machineCommands(g), packageCommands(g), recordCommands(g))
}

func machineCommands(g *globals) []*cobra.Command {
	machines := subcommand("machines [TEXT]", "List machines", "machines --only behind")
	paging := addPaging(machines)
	only := machines.Flags().String("only", "", "only those in this `state`: silent, behind, altered (journal) or revoked (package)")
	return []*cobra.Command{
		g.reporting(machines, func(r *remote) error {
			return askList(r, "GET /machines", api.MachineQuery{Query: paging(r), Only: *only}, "ID MACHINE PERSON SYNCED CURRENT PACKAGES FLAGGED RECORDS BREAKS", func(m api.Machine) []string {
				return append([]string{m.ID, m.Name, m.Person, localTime(m.Seen)}, strings.Fields(fmt.Sprintln(m.IsCurrent, m.Packages, m.Flagged, m.Records, m.JournalBreaks))...)
			})
		}),
		g.reporting(subcommand("machine ID", "List what a machine has", "machine 9d2b7c41e0a35f68b1c4d7e2"), func(r *remote) error {
			return ask(r, "GET /machines/{id}", api.ByID{ID: r.arguments[0]}, func(m api.MachineDetail) [][]string {
				return tableOf(m.Items, "VERDICT APPROVAL KIND NAME DIGEST PATH", func(i api.Item) []string { return []string{i.Verdict, i.Approval, i.Kind, i.Name, i.Digest, i.Path} })
			})
		}),
		g.reporting(subcommand("retire ID", "Take a machine off the list, and revoke its token", "retire 9d2b7c41e0a35f68b1c4d7e2"), func(r *remote) error {
			return r.tell("DELETE /machines/{id}", api.ByID{ID: r.arguments[0]}, "The machine is retired. Its records stay.")
		}),
		g.reporting(subcommand("find DIGEST|TEXT", "Find the machines that have a digest or a text", "find drop.example"), func(r *remote) error {
			return ask(r, "GET /find", api.Wanted{Text: r.arguments[0]}, func(found api.Found) [][]string {
				if found.Truncated {
					complain(r.ErrOrStderr(), "there are more than these; look for a longer text")
				}
				return tableOf(found.Items, "MACHINE PERSON HOW LAST NAME DIGEST PATH", func(s api.Sighting) []string {
					return []string{s.Machine, s.Person, s.How, localTime(s.Last), s.Name, s.Digest, s.Path}
				})
			})
		}),
		documentCommand(g, "policy", "the policy that every machine gets", "The policy is signed. Each machine gets it at its next sync."),
	}
}

func packageCommands(g *globals) []*cobra.Command {
	packages, reviews := subcommand("packages [TEXT]", "List the packages that the fleet has", "packages pdf"), subcommand("reviews", "Show the review queue", "reviews")
	revocations := subcommand("revocations", "List the revoked digests", "revocations")
	packagePaging, reviewPaging, revocationPaging := addPaging(packages), addPaging(reviews), addPaging(revocations)
	judge := func(verb, short, route, done string) *cobra.Command {
		command := subcommand(verb+" DIGEST", short, verb+` "$digest" --reason 'Ticket 4711.'`)
		reason := command.Flags().String("reason", "", "why, for the record")
		return g.reporting(command, func(r *remote) error {
			return r.tell(route, api.ByDigest{Digest: r.arguments[0], Reason: *reason}, done)
		})
	}
	return []*cobra.Command{
		g.reporting(packages, func(r *remote) error {
			return askList(r, "GET /packages", packagePaging(r), "VERDICT REVIEW MACHINES KIND NAME DIGEST", func(p api.Package) []string {
				return []string{p.Verdict, p.State, fmt.Sprint(p.Machines), p.Kind, p.Name, p.Digest}
			})
		}),
		g.reporting(reviews, func(r *remote) error { return askPage(r, "GET /reviews", reviewPaging(r), reviewRows) }),
		judge("approve", "Let a package have task tokens, within its capabilities", "POST /packages/{digest}/approve", "The package is approved."),
		judge("revoke", "Revoke a digest everywhere", "PUT /revocations/{digest}", "The digest is revoked: in the broker now, and on each machine at its next sync."),
		judge("reinstate", "Undo a revocation", "DELETE /revocations/{digest}", "The digest is no longer revoked."),
		g.reporting(revocations, func(r *remote) error {
			return askList(r, "GET /revocations", revocationPaging(r), "DIGEST STILL-ON BY REASON", func(v api.Revocation) []string {
				return []string{v.Digest, fmt.Sprint(v.Machines), v.Person, v.Reason}
			})
		}),
	}
}

func reviewRows(queue api.List[api.Review]) (rows [][]string) {
	for _, p := range queue.Items {
		rows = append(rows, []string{p.Verdict, fmt.Sprintf("%s %s, scanned by the %s", p.Name, p.Digest, p.ScannedBy)})
		for _, c := range p.Gained {
			rows = append(rows, []string{"  gained", report.Capability(c)})
		}
		for _, c := range p.Lost {
			rows = append(rows, []string{"  lost", report.Capability(c)})
		}
		for _, f := range p.Findings {
			rows = append(rows, []string{"  " + f.Severity, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Message)})
		}
	}
	if rows == nil {
		return sentence("None.")
	}
	return rows
}

func addSearchFlags(command *cobra.Command, afterMeans string) func(*remote) (api.Search, error) {
	var s api.Search
	flags := command.Flags()
	flags.StringVar(&s.Person, "person", "", "only of people with this `text` in their name")
	flags.StringVar(&s.Machine, "machine", "", "only of the machine of this `name` or id")
	flags.StringVar(&s.Event, "event", "", "only this `event`, such as broker or installed")
	flags.StringVar(&s.Decision, "decision", "", "only this `decision`: allow, silent, ask or deny")
	flags.Int64Var(&s.After, "after", 0, afterMeans)
	since, until := flags.String("since", "", "only from this `time`: 2h, 2030-12-31 or RFC 3339"), flags.String("until", "", "only before this `time`")
	return func(r *remote) (api.Search, error) {
		var sinceErr, untilErr error
		s.Since, sinceErr = parseTime(*since)
		s.Until, untilErr = parseTime(*until)
		s.Text = r.arguments[0]
		return s, errors.Join(sinceErr, untilErr)
	}
}

func recordCommands(g *globals) []*cobra.Command {
	timeline := subcommand("timeline [TEXT]", "Search the records of the server and of every machine, the newest first", "timeline --decision deny --since 24h")
	export := subcommand("export [TEXT]", "Write records as JSON Lines, in the order of their arrival", "export --after 120000")
	timelineSearch, exportSearch := addSearchFlags(timeline, "go on below the record of this `id`"), addSearchFlags(export, "only records that arrived after the one of this `id`")
	limit := timeline.Flags().Int64("limit", 100, "list at most this many")
	return []*cobra.Command{
		g.reporting(timeline, func(r *remote) error {
			search, err := timelineSearch(r)
			if search.Limit = *limit; err != nil {
				return err
			}
			return askList(r, "GET /records", search, "ID TIME DECISION PERSON MACHINE EVENT WHAT", timelineRow)
		}),
		g.loggedIn(export, func(r *remote) error {
			search, err := exportSearch(r)
			if err != nil {
				return err
			}
			return r.Export(r.Context(), search, r.OutOrStdout())
		}),
		g.reporting(subcommand("verify", "Check that none of the server's own records was edited or removed", "verify"), func(r *remote) error {
			v, err := client.Call[api.Verification](r.Context(), r.Client, "GET /records/verify", api.None{})
			if err != nil {
				return err
			} else if len(v.Problems) == 0 {
				return r.show(v, sentence("The chains are whole: %d records in %d.", v.Records, v.Chains))
			}
			return cmp.Or(r.show(v, tableOf(v.Problems, "PROBLEM", func(problem string) []string { return []string{problem} })), error(exitStatus(exitBlock)))
		}),
	}
}

func timelineRow(e api.Entry) []string {
	r := e.Read()
	what := []string{r.Tool, api.Clip(r.Input, 100), r.Secret}
	for _, skill := range r.Skills {
		what = append(what, "["+cmp.Or(skill.Name, skill.Digest)+"]")
	}
	what = slices.DeleteFunc(append(what, r.Reason), func(part string) bool { return part == "" })
	return []string{fmt.Sprint(e.ID), localTime(e.Time), r.Decision, r.User, e.Machine, r.Event, strings.Join(what, " ")}
}
