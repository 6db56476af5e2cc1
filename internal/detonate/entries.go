package detonate

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillmoat/skillmoat/internal/analyze"
	"github.com/skillmoat/skillmoat/internal/effect"
	"github.com/skillmoat/skillmoat/internal/lang/ir"
	"github.com/skillmoat/skillmoat/internal/lang/shell"
)

// The kinds of entry point, in the order in which they run.
const (
	install     = "install script"
	loadCommand = "load-time command"
	hook        = "hook"
	server      = "server or helper"
	instruction = "instruction"
	script      = "script"
	agentRun    = "agent"
)

const mostEntries = 200

// entry is an entry point, ready to be started.
type entry struct {
	kind, file, shown string
	at                effect.Span
	trigger           effect.Trigger
	// arguments is nil if obstacle says why it cannot be run.
	arguments, variables []string
	obstacle             string
	isAgent              bool
	// isPlain is set if it holds no condition and runs no file of the package, so that one world shows all it does.
	isPlain bool
}

var interpreters = map[ir.Language][]string{ir.Shell: {"bash", "-c"}, ir.Python: {"python3", "-c"}, ir.JavaScript: {"node", "-e"}, ir.PowerShell: {"pwsh", "-Command"}}

var foreignInterpreters = map[string]string{".rb": "ruby", ".pl": "perl", ".php": "php", ".lua": "lua", ".tcl": "tclsh", ".fish": "fish", ".ts": "tsx", ".mts": "tsx"}

func (d *detonation) entries() (entries []*entry) {
	seen := map[string]bool{}
	for _, found := range d.facts.Entries() {
		e := &entry{kind: kindOf(found), file: d.relative(found.At.File), at: found.At, trigger: found.Trigger}
		own := path.Dir(d.placeOf(found.At.File))
		e.variables = []string{"CLAUDE_SKILL_DIR=" + cmp.Or(d.skillFolder, own), "CLAUDE_PLUGIN_ROOT=" + d.folder, "ARGUMENTS=" + sample}
		switch {
		case e.kind == script:
			e.shown, e.arguments = e.file, d.commandFor(found)
		case found.Arguments != nil:
			e.shown = strings.Join(found.Arguments, " ")
			for _, argument := range found.Arguments {
				e.arguments = append(e.arguments, os.Expand(argument, func(name string) string {
					return cmp.Or(map[string]string{"CLAUDE_PLUGIN_ROOT": d.folder, "extensionPath": d.folder, "CLAUDE_PROJECT_DIR": project}[name], "${"+name+"}")
				}))
			}
		default:
			e.shown = strings.TrimSpace(found.Script)
			e.arguments = append(slices.Clone(interpreters[found.Language]), d.fillIn(found, own))
			e.isPlain = e.kind == instruction && d.isPlain(found)
		}
		if key := strings.Join(e.arguments, "\x00"); !seen[key] {
			seen[key], entries = true, append(entries, e)
		}
	}
	order := []string{install, loadCommand, hook, server, instruction, script}
	slices.SortStableFunc(entries, func(a, b *entry) int { return slices.Index(order, a.kind) - slices.Index(order, b.kind) })
	for _, e := range entries[min(len(entries), mostEntries):] {
		e.arguments, e.obstacle = nil, "the package has too many entry points"
	}
	return entries
}

func kindOf(e analyze.Entry) string {
	switch {
	case e.Script == "" && e.Arguments == nil:
		return script
	case e.Trigger == effect.OnInstall:
		return install
	case e.Trigger == effect.OnLoad:
		return loadCommand
	case e.Hook:
		return hook
	case e.Trigger == effect.OnEvent:
		return server
	}
	return instruction
}

func (d *detonation) commandFor(e analyze.Entry) []string {
	file := d.placeOf(e.At.File)
	text, _ := d.facts.Source(e.At.File)
	if program := foreignInterpreters[path.Ext(file)]; program != "" && !strings.HasPrefix(text, "#!") {
		return []string{program, file}
	} else if e.Language == "" {
		return []string{file}
	}
	return []string{interpreters[e.Language][0], file}
}

// fillIn does to a command what the client or the model would before running it.
func (d *detonation) fillIn(e analyze.Entry, own string) string {
	code := e.Script
	if e.Language != ir.Shell {
		return code
	}
	if !e.InText && path.Base(e.At.File) == "package.json" {
		return "cd " + shell.Quote(own) + "\n" + code
	}
	if e.InText && e.Trigger != effect.OnLoad {
		code = strings.NewReplacer("{baseDir}", own, "<skill-dir>", own, "<skill_dir>", own, "$SKILL_DIR", own, "${SKILL_DIR}", own).Replace(code)
		pieces := strings.FieldsFunc(" "+shell.Undress(code)+" ", func(r rune) bool { return string(r) == effect.Hole })
		code = strings.Join(pieces, sample)
	}
	return code
}

func (d *detonation) isPlain(e analyze.Entry) bool {
	calls, _ := shell.Calls(shell.Undress(e.Script))
	isOwn := func(file string) bool { return strings.Contains(e.Script, path.Base(file)) }
	return e.Language == ir.Shell && !strings.ContainsAny(e.Script, "[|&$`;") && !slices.ContainsFunc(d.facts.Files(), isOwn) &&
		!slices.ContainsFunc(calls, func(c shell.Call) bool { return analyze.LanguageOf("", "#!"+c.Words[0]) != "" || c.Words[0] == "test" })
}
