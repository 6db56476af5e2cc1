// Package analyze reads every file of a package with the reader that suits it,
// and gathers the facts that checks judge.
package analyze

import (
	"github.com/skillmoat/skillmoat/internal/agent"
	"github.com/skillmoat/skillmoat/internal/bundle"
	"github.com/skillmoat/skillmoat/internal/effect"
	"github.com/skillmoat/skillmoat/internal/reveal"
)

// Facts is all that was learnt of one package. Files go by their paths in the
// tree, and those inside an archive as "archive.zip!/member".
type Facts struct {
	Kind agent.Kind
	Name string
	// Purpose is its description, and Instructions the whole of the file that an agent loads.
	Purpose, Instructions string
	Headers               []Header
	Effects               []effect.Effect
	Hidden                []reveal.Hidden
	Secrets               []Secret
	Unread                []Unread
	Links                 []Link
	// Members holds the files that were read, for the digest.
	Members []bundle.Member

	files map[string]*file
}

// Header is the frontmatter of a skill, command or subagent.
type Header struct {
	bundle.Frontmatter
	File string
	// CatchAll is set when the description claims every task.
	CatchAll bool
}

// Secret is a credential written into a file.
type Secret struct {
	At   effect.Span
	What string
}

// Unread is content that was not analysed, or not to its end.
type Unread struct {
	File, Reason string
	// Inert is set when an agent would neither run it nor take orders from it.
	Inert bool
}

// Link is a symbolic link that leaves its package.
type Link struct{ File, Target string }

// Source returns the text that a file's spans count into, with its credentials
// blanked out. exact is false for text that was drawn out of binary content.
func (f *Facts) Source(name string) (text string, exact bool) {
	if file := f.files[name]; file != nil && file.reading != nil {
		return file.reading.masked(), file.reading.role != binary
	}
	return "", false
}
