// Package treesitter parses Python and TypeScript. It is the only package that uses cgo.
package treesitter

/*
#include <stdlib.h>
#include "flatten.h"
*/
import "C"

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
	"golang.org/x/sync/semaphore"

	"github.com/skillmoat/skillmoat/internal/lang/ir"
)

// Grammar is a language with the names of its nodes and fields.
type Grammar struct {
	language      unsafe.Pointer
	kinds, fields []string
}

// The grammars, loaded on first use. TSX reads JavaScript as well.
var (
	Python = sync.OnceValue(func() *Grammar { return load(python.Language()) })
	TSX    = sync.OnceValue(func() *Grammar { return load(typescript.LanguageTSX()) })
)

var useArena = sync.OnceFunc(func() { C.use_arena() })

func load(pointer unsafe.Pointer) *Grammar {
	useArena()
	language := sitter.NewLanguage(pointer)
	grammar := &Grammar{language: pointer, fields: []string{""}}
	for id := range uint16(language.NodeKindCount()) {
		grammar.kinds = append(grammar.kinds, language.NodeKindForId(id))
	}
	for id := range uint16(language.FieldCount()) {
		grammar.fields = append(grammar.fields, language.FieldNameForId(id+1))
	}
	return grammar
}

// row mirrors Row in flatten.h.
type row struct {
	symbol, field     uint16
	start, end, after uint32
}

type tree struct {
	grammar *Grammar
	source  string
	rows    []row
}

// Node is a named node of a syntax tree. The zero Node stands for a missing one.
type Node struct {
	tree  *tree
	index uint32
}

// Bounds on the parser's work; flatten.c defines the unit.
const (
	baseWork    = 1 << 19
	workPerByte = 48
	maxWork     = 24 << 20
)

// ErrTooHard is returned for source that exhausts the parser's budget.
var ErrTooHard = errors.New("over the limit on parsing work for one script")

// sourceAtOnce bounds the parsers' memory, which Go's limit does not count, however many cores there are.
var sourceAtOnce = semaphore.NewWeighted(ir.MaxSize)

// Parse returns the root of the source's syntax tree. Syntax errors become nodes of kind "ERROR".
func (g *Grammar) Parse(source string) (Node, error) {
	if len(source) > ir.MaxSize {
		return Node{}, ir.ErrTooLarge
	}
	if len(source) >= smallestCut && pieceLength(source) < len(source) {
		if rows, isWhole := g.parseInPieces(source); isWhole {
			return Node{tree: &tree{g, source, rows}}, nil
		}
	}
	rows, _, err := g.flatten(source)
	if err != nil {
		return Node{}, err
	}
	return Node{tree: &tree{g, source, rows}}, nil
}

const maxRows = 2 * ir.MaxNodes

func (g *Grammar) flatten(source string) (rows []row, hasError bool, err error) {
	_ = sourceAtOnce.Acquire(context.Background(), int64(len(source))) // it fails only when cancelled
	defer sourceAtOnce.Release(int64(len(source)))
	flat := C.flatten(g.language, (*C.char)(unsafe.Pointer(unsafe.StringData(source))), C.uint32_t(len(source)),
		maxRows, C.uint64_t(min(baseWork+workPerByte*len(source), maxWork)))
	defer C.free(unsafe.Pointer(flat.rows))
	if flat.gave_up {
		return nil, false, ErrTooHard
	}
	return slices.Clone(unsafe.Slice((*row)(unsafe.Pointer(flat.rows)), flat.count)), bool(flat.has_error), nil
}

// Exists reports whether the node is there.
func (n Node) Exists() bool { return n.tree != nil }

func (n Node) row() row {
	if n.tree == nil {
		return row{}
	}
	return n.tree.rows[n.index]
}

// Kind returns the grammar's name for the node.
func (n Node) Kind() string {
	if n.tree == nil {
		return ""
	}
	if symbol := int(n.row().symbol); symbol < len(n.tree.grammar.kinds) {
		return n.tree.grammar.kinds[symbol]
	}
	return "ERROR"
}

// Start returns the offset of the node's first byte.
func (n Node) Start() int { return int(n.row().start) }

// End returns the offset past the node's last byte.
func (n Node) End() int { return int(n.row().end) }

// Text returns the node's source.
func (n Node) Text() string { return n.Between(n.Start(), n.End()) }

// Between returns a range of the source that the node belongs to.
func (n Node) Between(start, end int) string {
	if n.tree == nil || start > end {
		return ""
	}
	return n.tree.source[start:end]
}

// Operator returns what stands between the node's left and right operands.
func (n Node) Operator() string {
	return strings.TrimSpace(n.Between(n.Field("left").End(), n.Field("right").Start()))
}

// Role returns the name of the field that the node fills in its parent.
func (n Node) Role() string { return n.tree.grammar.fields[n.row().field] }

// Children yields the named children, without comments.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.index+1, n.row().after; i < end; i = n.tree.rows[i].after {
			if child := (Node{n.tree, i}); child.Kind() != "comment" && !yield(child) {
				return
			}
		}
	}
}

// Next returns the node that follows this one's subtree.
func (n Node) Next() Node {
	if n.tree == nil || int(n.row().after) >= len(n.tree.rows) {
		return Node{}
	}
	return Node{n.tree, n.row().after}
}

// First returns the first child.
func (n Node) First() Node {
	for child := range n.Children() {
		return child
	}
	return Node{}
}

// Field returns the first child in a field.
func (n Node) Field(name string) Node {
	for child := range n.Children() {
		if child.Role() == name {
			return child
		}
	}
	return Node{}
}

// Translator holds what the readers built on these trees have in common.
type Translator struct {
	ir.Builder
	// Translate is the reader's own step, for one node that exists.
	Translate func(Node) *ir.Node
}

// Run parses the source and translates it.
func (t *Translator) Run(grammar *Grammar, language ir.Language, source string) *ir.Program {
	root, err := grammar.Parse(source)
	if err != nil {
		return ir.Failed(language, err)
	}
	return t.Finish(language, t.Of(root))
}

// At makes an IR node at the place of a syntax node.
func (t *Translator) At(n Node, op ir.Op, str string, kids ...*ir.Node) *ir.Node {
	return t.New(op, n.Start(), n.End(), str, kids...)
}

// Of translates a node, within the limits.
func (t *Translator) Of(n Node) *ir.Node {
	if !n.Exists() || !t.Enter() {
		return t.At(n, ir.Opaque, "")
	}
	defer t.Leave()
	return t.Translate(n)
}

// All translates a node's children.
func (t *Translator) All(n Node) []*ir.Node {
	var kids []*ir.Node
	for child := range n.Children() {
		kids = append(kids, t.Of(child))
	}
	return kids
}

// Arithmetic translates a binary expression, or the right side of "x op= y".
func (t *Translator) Arithmetic(n Node, operator string) *ir.Node {
	left, right := t.Of(n.Field("left")), t.Of(n.Field("right"))
	switch operator {
	case "||", "??", "or", "|":
		return t.At(n, ir.Either, "", left, right)
	case "&&", "and":
		return t.At(n, ir.Block, "", left, t.At(n, ir.Maybe, "", right))
	case "==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "instanceof":
		return t.At(n, ir.Opaque, "", left, right)
	}
	return t.At(n, ir.Binary, operator, left, right)
}

// Update translates "x op= y". The target is translated once, or nested updates would double at each level.
func (t *Translator) Update(n Node) *ir.Node {
	value := t.Arithmetic(n, strings.TrimSuffix(n.Operator(), "="))
	return t.At(n, ir.Assign, "", value.Kids[0], value)
}
