package prose

import "unicode/utf8"

// recentWords remembers the walk through the trie for each word, since most of a
// text is the same few thousand words over and over.
type recentWords [1 << recentBits]recentWord

const recentBits = 13

type recentWord struct {
	// spelling holds six bits for each character.
	spelling uint64
	// node is where the word ends in the trie, if a longer phrase starts with it.
	node   uint32
	senses int32
}

// matchWord is match for a phrase that starts with the ASCII word between the offsets.
func (t *tokenizer) matchWord(start, end int) (senses int32, phraseEnd int) {
	const longestSpelling = 10
	if end-start > longestSpelling || end < len(t.body) && t.body[end] >= utf8.RuneSelf {
		return t.lexicon.match(t.body, start, true)
	}
	word := t.body[start:end]
	var spelling uint64
	for i := range len(word) {
		spelling = spelling<<6 | uint64(word[i]&0x1f|^word[i]>>1&0x20) // letters in either case, then digits
	}
	known := &t.recentWords[spelling*0x9E3779B97F4A7C15>>(64-recentBits)]
	if known.spelling != spelling {
		known.spelling, known.node = spelling, t.lexicon.branchAt(word)
		known.senses, _ = t.lexicon.match(word, 0, true)
	}
	if known.node != 0 {
		if senses, phraseEnd = t.lexicon.walk(known.node, t.body, end, true); senses != 0 {
			return senses, phraseEnd
		}
	}
	return known.senses, end
}

// branchAt returns the node that a word leads to, if any phrase goes on past the word's end.
func (l *lexicon) branchAt(word string) uint32 {
	node := uint32(0)
	for i := range len(word) {
		if node = l.slot(node, word[i]|0x20).child; node == 0 {
			return 0
		}
	}
	for _, separator := range []byte(" '-./_") {
		if l.slot(node, separator).child != 0 {
			return node
		}
	}
	return 0
}
