package secrets

import (
	"bytes"
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAStreamIsScrubbedHoweverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = `ab/+"<`[random.IntN(6)]
		}
		return string(letters)
	}
	for range 500 {
		secret := text(16 + random.IntN(20))
		scrubber, forms := NewScrubber(secret), formsOf(secret)
		packed := base64.StdEncoding.EncodeToString([]byte(text(random.IntN(7)) + secret + text(random.IntN(7))))
		content := text(random.IntN(30)) + " " + forms[random.IntN(len(forms))] + " " + secret[:9] + " " + packed
		var out bytes.Buffer
		writer := scrubber.Writer(&out)
		for rest := content; rest != ""; {
			n, _ := writer.Write([]byte(rest[:1+random.IntN(min(len(rest), 12))]))
			rest = rest[n:]
		}
		_ = writer.Close()
		got := out.String()
		unpacked, err := base64.StdEncoding.DecodeString(got[len(got)-len(packed):])
		if err != nil || len(got) != len(content) || !strings.Contains(got, " "+secret[:9]+" ") || strings.Contains(string(unpacked), secret[2:len(secret)-2]) {
			t.Fatalf("%q became %q", content, got)
		}
		for _, form := range forms {
			if strings.Contains(got, form) {
				t.Fatalf("%q is left in %q", form, got)
			}
		}
	}
}

func TestAConnectionStringsPasswordIsScrubbedAlone(t *testing.T) {
	if got := NewScrubber("postgres://app:made-up-word@db.example/x").Text("password made-up-word is wrong"); got != "password XXXXXXXXXXXX is wrong" {
		t.Error(got)
	}
	if got := NewScrubber("").Text("as it was"); got != "as it was" {
		t.Error(got)
	}
}

func BenchmarkScrub(b *testing.B) {
	content := bytes.Repeat([]byte(`{"id":4711,"title":"Make the page load faster","state":"opened"},`), 16<<10)
	scrubber := NewScrubber("glpat-made-up-0123456789")
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		scrubber.Scrub(content)
	}
}
