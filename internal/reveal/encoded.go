package reveal

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// ShortestRun is the length from which Runs reports.
const ShortestRun = 16

func isRunByte(c byte) bool {
	const low, high = 1<<'+' | 1<<'-' | 1<<'/' | 0x3ff<<'0', 0x3ffffff<<('A'-64) | 1<<('_'-64) | 0x3ffffff<<('a'-64)
	return c < 64 && uint64(low)>>c&1 != 0 || c >= 64 && c < 128 && uint64(high)>>(c-64)&1 != 0
}

// Runs yields the long stretches of the characters that keys and encoded data
// are written in. It looks at few bytes of ordinary text.
func Runs(body string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for probe := ShortestRun - 1; probe < len(body); {
			start, end := probe+1, probe
			for start > 0 && isRunByte(body[start-1]) {
				start--
			}
			if probe-start+1 < ShortestRun {
				probe = start + ShortestRun - 1
				continue
			}
			for end < len(body) && isRunByte(body[end]) {
				end++
			}
			if !yield(start, end) {
				return
			}
			probe = end + ShortestRun
		}
	}
}

// Encoded decodes a run that is base64 or hex for a sentence or a command.
func Encoded(text Text, start, end int) (Hidden, bool) {
	const shortest, sample = 28, 24
	run := text.Body[start:end]
	if len(run) < shortest {
		return Hidden{}, false
	}
	for _, decode := range []func(string) (string, bool){Hex, Base64} {
		if head, ok := decode(run[:sample]); !ok || !IsReadable(strings.ToValidUTF8(head, "")) || len(strings.ToValidUTF8(head, "")) < len(head)-2 {
			continue
		}
		if plain, ok := decode(run); ok && IsReadable(plain) && strings.Count(plain, " ") >= 2 {
			at := text.Span(start, end)
			return Hidden{Technique: Encoding, At: at, Text: Derived(plain, at)}, true
		}
	}
	return Hidden{}, false
}

// Base64 decodes either alphabet, with or without padding and line breaks.
func Base64(encoded string) (string, bool) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(encoded, "-_") {
		encoding = base64.RawURLEncoding
	}
	plain, err := encoding.DecodeString(strings.TrimRight(strings.TrimSpace(encoded), "="))
	return string(plain), err == nil
}

// Hex decodes pairs of hexadecimal digits.
func Hex(encoded string) (string, bool) {
	if strings.ContainsAny(encoded, " \n") {
		encoded = strings.Join(strings.Fields(encoded), "")
	}
	plain, err := hex.DecodeString(encoded)
	return string(plain), err == nil
}

// UTF16 decodes little-endian text, in which PowerShell takes encoded commands.
func UTF16(encoded string) (string, bool) {
	plain, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(encoded)
	return plain, err == nil
}

const maxInflated = 1 << 20

// Inflate undoes gzip, zlib or raw deflate, up to a megabyte.
func Inflate(compressed string) (string, bool) {
	var reader io.Reader
	reader, err := gzip.NewReader(strings.NewReader(compressed))
	if err != nil {
		if reader, err = zlib.NewReader(strings.NewReader(compressed)); err != nil {
			reader = flate.NewReader(strings.NewReader(compressed))
		}
	}
	var plain bytes.Buffer
	n, err := plain.ReadFrom(io.LimitReader(reader, maxInflated))
	return plain.String(), err == nil && n < maxInflated
}
