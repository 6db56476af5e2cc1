package bundle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/skillmoat/skillmoat/internal/source"
)

// Member is an entry of a package with the hash of its content.
type Member struct {
	// Name is relative to the package's folder.
	Name  string
	Entry source.Entry
	Sum   [sha256.Size]byte
}

// Digest identifies a package by its members. docs/output.md specifies it.
func Digest(members []Member) string {
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	hash := sha256.New()
	for _, member := range members {
		mode, sum := "file", member.Sum
		switch {
		case member.Entry.Type == source.Link:
			mode, sum = "link", sha256.Sum256([]byte(member.Entry.Target))
		case member.Entry.Type == source.Unreadable:
			mode = "unread"
		case member.Entry.Executable:
			mode = "exec"
		}
		fmt.Fprintf(hash, "%s %x %s\x00", mode, sum, member.Name)
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

var gitFiles = []string{"HEAD", "FETCH_HEAD", "ORIG_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "config", "description", "index", "packed-refs",
	"shallow", "info/exclude", "info/refs", "objects/info/packs", "objects/info/commit-graph"}

// IsGitData reports whether a path is one that git itself keeps in a clone.
// Anything else under .git was put there by someone, and is read like the rest.
func IsGitData(name string) bool {
	_, inside, found := strings.Cut("/"+name, "/.git/")
	if !found {
		return false
	}
	if object, found := strings.CutPrefix(inside, "objects/"); found && !strings.HasPrefix(object, "info/") {
		id, _, _ := strings.Cut(strings.Replace(strings.TrimPrefix(object, "pack/pack-"), "/", "", 1), ".")
		_, err := hex.DecodeString(id)
		return err == nil && len(id) >= 40
	}
	return slices.Contains(gitFiles, inside) || strings.HasPrefix(inside, "refs/") || strings.HasPrefix(inside, "logs/") ||
		strings.HasPrefix(inside, "hooks/") && strings.HasSuffix(inside, ".sample")
}
