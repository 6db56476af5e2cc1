// Package markdown splits a document into its blocks of prose and code, and
// says which block introduces which.
package markdown

import (
	"fmt"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/skillmoat/skillmoat/internal/reveal"
)

// Kind says what a block is.
type Kind uint8

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Code
	// Definition is a link reference definition, which renders as nothing.
	Definition
)

// Block is a paragraph, a heading or a piece of code.
type Block struct {
	Kind Kind
	// Start and End bound the block in the document's body.
	Start, End int
	// Code and Language are set for code. The text lacks the indentation of any list around it.
	Code     *reveal.Text
	Language string
	// LeadIn is the index of the block that introduces this one, or -1.
	LeadIn int
	Quoted bool
}

// Only the blocks are parsed. The reader of prose finds code spans as it goes.
var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithParagraphTransformers(util.Prioritized[parser.ParagraphTransformer](boundsOnly{}, 0)), parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		// With no parser for HTML blocks, what is inside one is read as Markdown, as a model reads it.
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
})

// boundsOnly leaves a paragraph its first and last place and no text, which spares the parser a pass over it.
type boundsOnly struct{}

func (boundsOnly) Transform(paragraph *ast.Paragraph, _ text.Reader, _ parser.Context) {
	if lines := paragraph.Source(); len(lines) > 0 {
		start, stop := lines[0].Start, lines[len(lines)-1].Stop
		paragraph.SetSource(append(lines[:0], text.NewSegment(start, start), text.NewSegment(stop, stop)))
	}
}

const (
	// pieceSize bounds the memory that parsing takes: longer documents are parsed in pieces.
	pieceSize  = 256 << 10
	maxNesting = 100
	maxBlocks  = 200_000
)

var errTooManyBlocks = fmt.Errorf("over the limit of %d paragraphs in one file", maxBlocks)

// ErrTooDeep is returned for lists and quotations nested past the limit.
var ErrTooDeep = fmt.Errorf("over the limit of %d nested lists or quotations", maxNesting)

// Parse lists a document's blocks in order.
func Parse(document reveal.Text) ([]Block, error) {
	if nestsTooDeeply(document.Body) {
		return nil, ErrTooDeep
	}
	w := walker{document: document, blocks: make([]Block, 0, min(len(document.Body)/96+4, 1<<14))}
	for body := document.Body; w.offset < len(body); {
		piece := body[w.offset:]
		if len(piece) > pieceSize {
			piece = piece[:pieceSize]
			if cut := max(strings.LastIndex(piece, "\n\n#"), strings.LastIndex(piece[:pieceSize/2+1], "\n")); cut >= pieceSize/4 {
				piece = piece[:cut+1]
			}
		}
		w.piece = piece
		w.children(blockParser().ParseStringSource(piece), -1, false)
		if w.offset += len(piece); len(w.blocks) > maxBlocks {
			return nil, errTooManyBlocks
		}
	}
	return w.blocks, nil
}

func nestsTooDeeply(body string) bool {
	for line := range strings.Lines(body) {
		if len(line) < maxNesting {
			continue
		}
		prefix := line[:len(line)-len(strings.TrimLeft(line, "> \t-+*0123456789.)"))]
		markers := strings.Count(prefix, ">")
		for word := range strings.FieldsSeq(prefix) {
			if len(word) == 1 && strings.Contains("-+*", word) || strings.HasSuffix(word, ".") || strings.HasSuffix(word, ")") {
				markers++
			}
		}
		if markers > maxNesting {
			return true
		}
	}
	return false
}

type walker struct {
	document reveal.Text
	piece    string
	offset   int
	blocks   []Block
}

func (w *walker) children(parent ast.Node, leadIn int, quoted bool) {
	outer := leadIn
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.CodeBlock:
			w.code(node, leadIn, quoted)
			leadIn = outer
		case *ast.List:
			for item := range node.Children() {
				w.children(item, leadIn, quoted)
			}
			leadIn = outer
		case *ast.Blockquote:
			w.children(node, leadIn, true)
		case *ast.Heading:
			leadIn = w.prose(Heading, node.Source(), -1, quoted)
		case *ast.Paragraph:
			introducedBy := outer
			if leadIn > outer && w.blocks[leadIn].Kind == Heading {
				introducedBy = leadIn
			}
			leadIn = w.prose(Paragraph, node.Source(), introducedBy, quoted)
		}
	}
}

func (w *walker) prose(kind Kind, lines []text.Segment, leadIn int, quoted bool) int {
	if len(lines) == 0 {
		return -1
	}
	block := Block{Kind: kind, Start: w.offset + lines[0].Start, End: w.offset + lines[len(lines)-1].Stop, LeadIn: leadIn, Quoted: quoted}
	if body := w.document.Body[block.Start:block.End]; strings.HasPrefix(body, "[") && !strings.HasPrefix(body, "[^") {
		if _, rest, _ := strings.Cut(body, "]"); strings.HasPrefix(rest, ":") && isDestination(rest[1:]) {
			block.Kind = Definition
		}
	}
	w.blocks = append(w.blocks, block)
	return len(w.blocks) - 1
}

// isDestination reports whether an address follows, with nothing after it but a title.
func isDestination(rest string) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	_, title, _ := strings.Cut(strings.TrimSpace(line), " ")
	title = strings.TrimSpace(title)
	return title == "" || strings.ContainsAny(title[:1], `"'(`) || strings.HasPrefix(line, "<")
}

func (w *walker) code(node *ast.CodeBlock, leadIn int, quoted bool) {
	block := Block{Kind: Code, Language: Indented, LeadIn: leadIn, Quoted: quoted}
	if node.CodeBlockKind != ast.CodeBlockKindIndented {
		info := w.piece[node.Info.Index().Start:node.Info.Index().Stop]
		// What follows the name of a language is read as prose.
		if strings.Count(info, " ") > 2 {
			w.prose(Paragraph, []text.Segment{text.NewSegment(node.Info.Index().Start, node.Info.Index().Stop)}, -1, quoted)
		}
		block.Language, _, _ = strings.Cut(strings.ToLower(strings.Trim(info, "{.} ")), " ")
	}
	var ranges [][2]int
	for _, line := range node.Value.Segments() {
		if last := len(ranges) - 1; last >= 0 && ranges[last][1] == w.offset+line.Start {
			ranges[last][1] = w.offset + line.Stop
		} else {
			ranges = append(ranges, [2]int{w.offset + line.Start, w.offset + line.Stop})
		}
	}
	if len(ranges) > 0 {
		block.Start, block.End, block.Code = ranges[0][0], ranges[len(ranges)-1][1], new(w.document.Join(ranges))
		w.blocks = append(w.blocks, block)
	}
}

// WithoutCode returns the document with its code blocks and spans blanked out.
func WithoutCode(body string, blocks []Block) string {
	blanked := []byte(body)
	blank := func(start, end int) {
		for i := start; i < end; i++ {
			blanked[i] = '_'
		}
	}
	for _, block := range blocks {
		if block.Kind == Code {
			if block.Language != Indented {
				blank(block.Start, block.End)
			}
			continue
		}
		for at := block.Start; at < block.End; at++ {
			if body[at] == '`' {
				_, _, after := CodeSpan(body[:block.End], at)
				blank(at, after)
				at = after - 1
			}
		}
	}
	return string(blanked)
}

// Indented is the language of a block that is code only by its indentation.
const Indented = "(indented)"

// CodeSpan reads the span that opens at an offset. It returns the bounds of the
// code, which are equal if the span is never closed, and the offset to go on from.
func CodeSpan(body string, at int) (start, end, after int) {
	const longest = 16 << 10
	start = at + len(body[at:]) - len(strings.TrimLeft(body[at:], "`"))
	ticks, rest := start-at, body[start:min(start+longest, len(body))]
	for from := 0; ; {
		n := strings.IndexByte(rest[from:], '`')
		if n < 0 {
			return start, start, start
		}
		closer := from + n
		if from = len(rest) - len(strings.TrimLeft(rest[closer:], "`")); from-closer == ticks {
			return start, start + closer, start + from
		}
	}
}
