package confine

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoat/skillmoat/internal/agent"
	"github.com/skillmoat/skillmoat/internal/effect"
	"github.com/skillmoat/skillmoat/internal/sandbox"
)

// reservedNames are held even when absent, since a client or an editor that is open on the project would act on them at once.
var reservedNames = []string{".claude", ".agents", ".codex", ".cursor", ".gemini", ".mcp.json", "CLAUDE.md", "AGENTS.md", ".git", ".vscode", ".idea"}

// toolSettings make an editor, a shell or git run something.
var toolSettings = []string{".vscode", ".idea", ".zed", ".devcontainer", ".devcontainer.json", ".exrc", ".nvim.lua", ".lazy.lua", ".dir-locals.el",
	".envrc", ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml"}

// dependencyFolders hold other people's packages, with settings that nothing loads.
var dependencyFolders = []string{"node_modules", "site-packages", "__pycache__"}

// survey is what a walk over a folder that a sandbox can see has found.
type survey struct {
	top string
	// hidesSettings takes the agents' configuration out of sight, where it is otherwise read-only.
	hidesSettings bool
	// spares reports whether the user has let the sandbox read or write a path.
	spares func(path string, isWrite bool) bool

	covers   []sandbox.Cover
	unlisted []string
	// settings maps each path that configures something to the folder that it lay in.
	settings map[string]fs.FileInfo
}

func surveyOf(top string, hidesSettings bool, spares func(string, bool) bool) *survey {
	s := &survey{top: top, hidesSettings: hidesSettings, spares: spares, settings: map[string]fs.FileInfo{}}
	s.walk(top, place{})
	return s
}

// place is what a walk knows of the folder that it is in.
type place struct {
	// tail is its last two names.
	tail                        string
	inSettings, amongDependency bool
}

func (s *survey) walk(folder string, at place) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrPermission) {
		// The sandbox might know the names in it, or make it readable.
		s.unlisted = append(s.unlisted, folder)
		s.hide(folder)
		return
	}
	if isGitFolder(folder, entries) {
		s.walkGit(folder, entries)
		return
	}
	s.walkEntries(folder, entries, at)
}

func (s *survey) walkEntries(folder string, entries []fs.DirEntry, at place) {
	for _, entry := range entries {
		name, inner := entry.Name(), at
		isSpecial := entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0
		if at.amongDependency && !entry.IsDir() && !isSpecial && name != ".git" {
			continue
		}
		file, tail := filepath.Join(folder, name), path.Join(at.tail, name)
		isSecret := !at.amongDependency && holdsSecrets(file, tail, entry) && !s.spares(file, false)
		if !at.inSettings && (name == ".git" && !entry.IsDir() || !at.amongDependency && configures(tail, name)) {
			if inner.inSettings = true; !s.spares(file, true) {
				if s.protect(file, !isSecret); s.hidesSettings && name != ".git" {
					s.hide(file)
					continue
				}
			}
		}
		switch {
		case isSecret || isSpecial && !s.spares(file, true):
			s.hide(file)
		case entry.IsDir():
			inner.tail = path.Join(path.Base("./"+at.tail), name)
			inner.amongDependency = at.amongDependency || !s.hidesSettings && slices.Contains(dependencyFolders, name)
			s.walk(file, inner)
		}
	}
}

func (s *survey) protect(file string, needsCover bool) {
	s.settings[file], _ = os.Stat(filepath.Dir(file)) // it was just listed
	if needsCover {
		s.covers = append(s.covers, sandbox.Cover{Path: file, Kind: sandbox.ReadOnly})
	}
}

func (s *survey) hide(file string) {
	cover := sandbox.Cover{Path: file, Kind: sandbox.Hidden}
	if filepath.Ext(file) == ".json" {
		cover.Content = []byte("{}\n")
	}
	s.covers = append(s.covers, cover)
}

func holdsSecrets(file, tail string, entry fs.DirEntry) bool {
	d, _ := effect.DataAt(tail)
	// The tail may match by a folder that has been looked at already.
	if above, _ := effect.DataAt(path.Dir(tail)); !d.Class.Secret() || above.Class == d.Class {
		return false
	}
	if entry.Name() == ".npmrc" && entry.Type().IsRegular() {
		content, err := os.ReadFile(file)
		return err != nil || bytes.Contains(content, []byte("_auth")) || bytes.Contains(content, []byte("_password"))
	}
	// Python's environments are often called .env.
	return !entry.IsDir() || d.Class == effect.Store
}

func configures(tail, name string) bool {
	if agent.IsHome(name) && name != ".github" || slices.Contains(toolSettings, name) || strings.HasSuffix(name, ".code-workspace") {
		return true
	}
	// Only at the top are these an agent's; elsewhere they are someone's notes.
	if isCommon := strings.EqualFold(name, "memory.md") || strings.EqualFold(name, "soul.md"); isCommon && tail != name {
		return false
	}
	_, found := agent.ConfiguresAt(tail)
	return found || strings.HasPrefix(tail, ".github/") && (name == "prompts" || name == "copilot")
}
