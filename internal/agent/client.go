package agent

// Client is a program that loads packages.
type Client string

// The clients.
const (
	ClaudeCode Client = "claude-code"
	Codex      Client = "codex"
	Gemini     Client = "gemini"
	Cursor     Client = "cursor"
	Copilot    Client = "copilot"
)

// Clients lists them by name.
var Clients = []string{string(ClaudeCode), string(Codex), string(Gemini), string(Cursor), string(Copilot)}

// InstallFolder gives the folder, under a home or a project, in which the client finds
// packages of a kind and, for those that are one file, of an extension. It is "" if there is none.
func (c Client) InstallFolder(kind Kind, extension string) string {
	switch isMarkdown := extension == ".md"; {
	case c == ClaudeCode && (kind == Skill || kind == Plugin): // a skill's folder with a manifest loads as a plugin
		return ".claude/skills"
	case kind == Skill:
		return ".agents/skills"
	case kind == Subagent && isMarkdown && (c == ClaudeCode || c == Cursor):
		return ".claude/agents"
	case kind == Subagent && isMarkdown && c == Gemini:
		return ".gemini/agents"
	case kind == Subagent && !isMarkdown && c == Codex:
		return ".codex/agents"
	case kind == Command && isMarkdown && c == ClaudeCode:
		return ".claude/commands"
	case kind == Command && isMarkdown && c == Cursor:
		return ".cursor/commands"
	case kind == Command && !isMarkdown && c == Gemini:
		return ".gemini/commands"
	}
	return ""
}
