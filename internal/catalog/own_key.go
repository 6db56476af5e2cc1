package catalog

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
)

// OwnKeyFile finds the private key in ~/.ssh whose public half is a listed signer's, and is empty if there is none.
func (c *Catalog) OwnKeyFile(home string) string {
	folder := filepath.Join(home, ".ssh")
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		name, isPublic := strings.CutSuffix(filepath.Join(folder, entry.Name()), ".pub")
		if _, err := os.Stat(name); !isPublic || err != nil {
			continue
		}
		content, _ := os.ReadFile(name + ".pub")
		if key, _, _, _, err := ssh.ParseAuthorizedKey(content); err == nil {
			if _, err := c.SignerOf(key); err == nil {
				return name
			}
		}
	}
	return ""
}
