package scan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/skillmoat/skillmoat/internal/analyze"
	"github.com/skillmoat/skillmoat/internal/check"
	"github.com/skillmoat/skillmoat/internal/effect"
	"github.com/skillmoat/skillmoat/internal/policy"
	"github.com/skillmoat/skillmoat/internal/secret"
)

// MaxFindingsPerRule bounds what one package can add to a report.
const MaxFindingsPerRule = 100

// assess runs the checks, and keeps of the facts only what a report shows.
func assess(facts *analyze.Facts, folder string) *Package {
	p := &Package{Kind: facts.Kind, Name: shown(facts.Name), Findings: []Finding{}, Unread: []Unread{},
		Capabilities: effect.Capabilities(facts.Effects)}
	for i, capability := range p.Capabilities {
		p.Capabilities[i].Target = shown(capability.Target)
	}
	for _, unread := range facts.Unread {
		p.Unread = append(p.Unread, Unread{relative(folder, unread.File), shown(unread.Reason)})
	}
	slices.SortFunc(p.Unread, func(a, b Unread) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Reason, b.Reason)) })
	p.Unread = slices.Compact(p.Unread)

	type lineKey struct {
		rule, file, where string
		line              int
	}
	l := locator{facts: facts, folder: folder, starts: map[string][]int{}}
	perRule, reported, lookAlikes := map[string]int{}, map[lineKey]bool{}, map[string]int{}
	for _, found := range check.Package(facts) {
		p.Verdict = max(p.Verdict, policy.VerdictOf(found.Severity))
		if perRule[found.Check.ID]++; perRule[found.Check.ID] > MaxFindingsPerRule {
			p.Omitted++
			continue
		}
		f := Finding{Rule: found.Check.ID, Severity: found.Severity, Place: l.place(l.widened(found)), Message: shown(found.Message)}
		key := lineKey{f.Rule, f.File, f.Where, f.Line}
		if f.Where != "" {
			key.where += f.Message
		}
		if reported[key] {
			continue
		}
		reported[key] = true
		for _, step := range found.Trail {
			f.Flow = append(f.Flow, Step{l.place(step.At), shown(step.Note)})
		}
		identity := identityOf(p.Name, f)
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", identity, lookAlikes[identity]))
		lookAlikes[identity]++
		f.Fingerprint = hex.EncodeToString(sum[:16])
		p.Findings = append(p.Findings, f)
	}
	return p
}

// identityOf leaves out the line's number and the package's path, which change without the finding changing.
func identityOf(packageName string, f Finding) string {
	line := ""
	if len(f.Excerpt) > 0 {
		line = strings.TrimSpace(f.Excerpt[0].Text)
	}
	return strings.Join([]string{f.Rule, packageName, f.File, line}, "\x00")
}

// shown makes text that came from a package fit for a report.
func shown(text string) string {
	const longest = 400
	if text = secret.Redact(text); len(text) > longest {
		text = text[:runeStart(text, longest)] + "…"
	}
	return strings.Clone(text)
}
