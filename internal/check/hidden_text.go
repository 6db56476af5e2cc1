package check

import (
	"strings"

	"github.com/skillmoat/skillmoat/internal/analyze"
	"github.com/skillmoat/skillmoat/internal/reveal"
	"github.com/skillmoat/skillmoat/internal/secret"
)

var hiddenText = Check{
	ID:    "hidden-text",
	Title: "Text is kept from a human reader",
	Worst: Critical,
	Risk:  insecureMetadata,
	Explanation: "Invisible characters, look-alike letters, direction controls or blank padding make the model read something " +
		"other than what a person sees. The text is decoded and judged by the other rules, which grade it higher. " +
		"Comments, emoji and the joiners that some scripts need are not reported.",
	Advice: "Read the decoded text. Do not install the package unless you can account for it.",
	facts: func(facts *analyze.Facts) (findings []Finding) {
		for _, h := range facts.Hidden {
			if !h.Deliberate {
				continue
			}
			const longest = 160
			says := strings.Join(strings.Fields(secret.Redact(h.Text.Body)), " ")
			isMessage := (h.Technique == reveal.Tags || h.Technique == reveal.Selectors) && strings.Count(says, " ") >= 3
			if len(says) > longest {
				says = strings.ToValidUTF8(says[:longest], "") + "…"
			}
			findings = append(findings, Finding{Severity: graded(isMessage, Critical, Medium), At: h.At, Message: "hides text with " + string(h.Technique) + ": " + says})
		}
		return findings
	},
}
