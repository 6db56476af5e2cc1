package scan

import (
	"path"
	"strings"
	"testing"
)

// fuzzReader feeds a file to the whole pipeline, seeded with the fixtures that have the same extension.
func fuzzReader(f *testing.F, name string) {
	for _, fixture := range fixtures(f) {
		for file, content := range fixture.files {
			if path.Ext(file) == path.Ext(name) {
				f.Add(content)
			}
		}
	}
	f.Fuzz(func(t *testing.T, content string) {
		if _, lines := describe(scanFiles(t, map[string]string{"SKILL.md": plainSkill, name: content})); strings.Contains(lines, "the analysis failed") {
			t.Error(lines)
		}
	})
}

func FuzzSkill(f *testing.F)      { fuzzReader(f, "SKILL.md") }
func FuzzShell(f *testing.F)      { fuzzReader(f, "a.sh") }
func FuzzPython(f *testing.F)     { fuzzReader(f, "a.py") }
func FuzzJavaScript(f *testing.F) { fuzzReader(f, "a.js") }
func FuzzPowerShell(f *testing.F) { fuzzReader(f, "a.ps1") }
func FuzzJSON(f *testing.F)       { fuzzReader(f, ".mcp.json") }
func FuzzTOML(f *testing.F)       { fuzzReader(f, ".codex/config.toml") }

func FuzzHiddenText(f *testing.F) {
	f.Add("<p hidden>a</p><!-- b --> c\u200bd \u202ee" + inTags("f g"))
	fuzzReader(f, "a.html")
}

func FuzzArchive(f *testing.F) {
	f.Add(zipped(f, map[string]string{"a/SKILL.md": plainSkill, "../b": "c"}))
	fuzzReader(f, "a.zip")
}
