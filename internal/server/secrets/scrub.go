package secrets

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
)

// Scrubber blanks a secret out of replies, in the forms in which services echo one. Lengths stay the same.
type Scrubber struct{ forms [][]byte }

// NewScrubber makes a Scrubber. Without a secret, it changes nothing.
func NewScrubber(secret string) *Scrubber {
	plain := []string{secret}
	// In a connection string, the password can turn up on its own.
	if address, err := url.Parse(secret); err == nil {
		if password, _ := address.User.Password(); len(password) >= shortest {
			plain = append(plain, password)
		}
	}
	var forms []string
	for _, text := range plain {
		forms = append(forms, formsOf(text)...)
	}
	// The longest go first, as they may contain the others.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s := &Scrubber{}
	for _, form := range slices.Compact(forms) {
		if secret != "" {
			s.forms = append(s.forms, []byte(form))
		}
	}
	return s
}

func formsOf(text string) []string {
	digits := hex.EncodeToString([]byte(text))
	forms := []string{text, digits, strings.ToUpper(digits), url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text)}
	for _, escapesHTML := range []bool{true, false} {
		once := inJSON(text, escapesHTML)
		slashed := strings.ReplaceAll(once, "/", `\/`)
		// MCP tools often return JSON as the text of a JSON reply.
		forms = append(forms, once, slashed, inJSON(once, true), inJSON(slashed, true))
	}
	// Inside longer base64, a text starts at one of three offsets, and shares its first and last digits with its neighbours.
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			if encoded := encoding.EncodeToString(append(make([]byte, offset), text...)); text != "" {
				forms = append(forms, encoded[(offset*8+5)/6:(offset+len(text))*8/6])
			}
		}
	}
	return forms
}

func inJSON(text string, escapesHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapesHTML)
	_ = encoder.Encode(text) // a builder takes any text
	return quoted.String()[1 : quoted.Len()-2]
}

// Scrub changes content in place, and reports whether it held the secret.
func (s *Scrubber) Scrub(content []byte) (found bool) {
	for _, form := range s.forms {
		for rest := content; ; {
			at := bytes.Index(rest, form)
			if at < 0 {
				break
			}
			// A letter keeps base64 readable.
			copy(rest[at:], bytes.Repeat([]byte("X"), len(form)))
			rest, found = rest[at+len(form):], true
		}
	}
	return found
}

// Text is Scrub for a text.
func (s *Scrubber) Text(text string) string {
	content := []byte(text)
	s.Scrub(content)
	return string(content)
}

// unfinished measures the end of the content that could be the start of the secret.
func (s *Scrubber) unfinished(content []byte) (length int) {
	for _, form := range s.forms {
		for n := min(len(form)-1, len(content)); n > length; n-- {
			if content[len(content)-n] == form[0] && bytes.HasPrefix(form, content[len(content)-n:]) {
				length = n
			}
		}
	}
	return length
}

// Writer scrubs a stream. It holds back only what could still turn out to be the secret, until Close.
func (s *Scrubber) Writer(w io.Writer) io.WriteCloser { return &scrubbing{Scrubber: s, out: w} }

type scrubbing struct {
	*Scrubber
	out  io.Writer
	held []byte
}

func (w *scrubbing) Write(content []byte) (int, error) {
	w.held = append(w.held, content...)
	w.Scrub(w.held)
	ready := len(w.held) - w.unfinished(w.held)
	_, err := w.out.Write(w.held[:ready])
	w.held = append(w.held[:0], w.held[ready:]...)
	return len(content), err
}

func (w *scrubbing) Close() error {
	if len(w.held) == 0 {
		return nil
	}
	_, err := w.out.Write(w.held)
	return err
}
