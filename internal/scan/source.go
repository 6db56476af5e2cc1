package scan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skillmoat/skillmoat/internal/bundle"
	"github.com/skillmoat/skillmoat/internal/check"
	"github.com/skillmoat/skillmoat/internal/effect"
	"github.com/skillmoat/skillmoat/internal/source"
)

// openSource is one argument while its packages are being analysed.
type openSource struct {
	scanner  *Scanner
	memory   *memory
	argument string
	err      error
	tree     *source.Tree
	found    []*bundle.Package
	outcomes []outcome
	finished atomic.Int64
}

func open(ctx context.Context, scanner *Scanner, memory *memory, argument string) *openSource {
	s := &openSource{scanner: scanner, argument: source.WithoutCredentials(argument)}
	if memory != nil && !memory.liesIn(argument) {
		s.memory = memory
	}
	if s.tree, s.err = source.Open(ctx, argument); s.err == nil {
		s.found = bundle.FindAs(s.tree, scanner.IsPackage)
		s.outcomes = make([]outcome, len(s.found))
	}
	return s
}

// finish stores an outcome. The last one completes them all, and lets go of the tree.
func (s *openSource) finish(index int, o outcome) {
	s.outcomes[index] = o
	if int(s.finished.Add(1)) < len(s.outcomes) {
		return
	}
	outcomes := map[*bundle.Package]*outcome{}
	for i, p := range s.found {
		outcomes[p] = &s.outcomes[i]
	}
	for _, p := range s.found {
		if !p.IsNested {
			s.complete(p, outcomes)
		}
	}
	s.err = s.tree.Close()
	s.tree, s.found = nil, nil
}

// complete adds a package's nested ones to it, and returns the members of them all.
func (s *openSource) complete(p *bundle.Package, outcomes map[*bundle.Package]*outcome) []member {
	o := outcomes[p]
	members := o.members
	o.members = nil
	for _, inner := range p.Nested {
		members = append(members, s.complete(inner, outcomes)...)
		o.Verdict = max(o.Verdict, outcomes[inner].Verdict)
		o.Capabilities = append(o.Capabilities, outcomes[inner].Capabilities...)
		o.Contains = append(o.Contains, outcomes[inner].Path)
	}
	o.Capabilities = slices.Clone(effect.SortCapabilities(o.Capabilities))
	records := make(bundle.Records, len(members))
	for _, member := range members {
		records[relative(p.Folder(), member.Path)] = member.Record
	}
	o.Digest, o.Path, o.Folder = records.Digest(), s.shownPath(p.Path), s.shownPath(p.Folder())
	if s.scanner.KeepsFiles {
		o.Records = records
	}
	if s.scanner.policy().DeniesDigest(o.Digest) {
		o.add(Finding{Rule: check.DeniedDigest.ID, Severity: check.Critical, Message: "the policy denies this digest", Fingerprint: o.Digest[len(o.Digest)-32:],
			Place: Place{File: relative(p.Folder(), cmp.Or(p.Manifest, p.Path)), Line: 1, Column: 1, EndLine: 1, EndColumn: 1}})
	}
	return members
}

// shownPath joins the argument, as it was typed, with a place in its tree.
func (s *openSource) shownPath(name string) string {
	place := relative(s.tree.Scope, name)
	switch _, isFile := s.tree.Lookup(s.tree.Scope); {
	case place == ".":
		return s.argument
	case place == ".." && isFile:
		folder := s.argument[:strings.LastIndexAny(s.argument, `/\`)+1]
		if folder == "" {
			return "."
		}
		return strings.TrimSuffix(folder, "/")
	case s.argument == ".":
		return place
	}
	return strings.TrimSuffix(s.argument, "/") + "/" + place
}
