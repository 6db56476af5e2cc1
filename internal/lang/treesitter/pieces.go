package treesitter

import (
	"hash/crc32"
	"slices"
	"strings"
	"sync"
)

// Bundles are large, and the skills of one publisher ship the same libraries in them. So a large source is
// cut where its own content says, between top-level statements, and a piece that was seen before is not parsed again.
const (
	smallestCut   = 128 << 10
	smallestPiece = 16 << 10
	maxKeptSource = 4 << 20
)

type pieceKey struct {
	grammar *Grammar
	source  string
}

var kept struct {
	sync.Mutex
	rows map[pieceKey][]row
	size int
}

// parseInPieces reports false if a cut may have fallen inside a statement, a string or a comment.
func (g *Grammar) parseInPieces(source string) ([]row, bool) {
	const program = 0
	rows := []row{program: {end: uint32(len(source))}}
	for offset := 0; offset < len(source); {
		piece := source[offset : offset+pieceLength(source[offset:])]
		parsed, isWhole := g.parsePiece(piece)
		if !isWhole || len(rows)+len(parsed) > maxRows {
			return nil, false
		}
		rows[program].symbol = parsed[program].symbol
		shift := uint32(len(rows) - 1)
		for _, r := range parsed[program+1:] {
			rows = append(rows, row{r.symbol, r.field, r.start + uint32(offset), r.end + uint32(offset), r.after + shift})
		}
		offset += len(piece)
	}
	rows[program].after = uint32(len(rows))
	return rows, true
}

// pieceLength cuts before about one in eight of the declarations that follow a closed statement.
func pieceLength(source string) int {
	for at := smallestPiece; at < len(source); {
		n := strings.Index(source[at:], "\n});\n")
		if n < 0 {
			break
		}
		if at += n + len("\n});\n"); crc32.ChecksumIEEE([]byte(source[at:min(at+64, len(source))]))%8 == 0 {
			return at
		}
	}
	return len(source)
}

func (g *Grammar) parsePiece(piece string) ([]row, bool) {
	kept.Lock()
	rows := kept.rows[pieceKey{g, piece}]
	kept.Unlock()
	if rows != nil {
		return rows, true
	}
	rows, hasError, err := g.flatten(piece)
	if err != nil || hasError {
		return nil, false
	}
	kept.Lock()
	defer kept.Unlock()
	if kept.size += len(piece); kept.rows == nil || kept.size > maxKeptSource {
		kept.rows, kept.size = map[pieceKey][]row{}, len(piece)
	}
	kept.rows[pieceKey{g, strings.Clone(piece)}] = slices.Clip(rows)
	return rows, true
}
