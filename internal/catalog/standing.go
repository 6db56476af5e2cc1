package catalog

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillmoat/skillmoat/internal/effect"
	"github.com/skillmoat/skillmoat/internal/policy"
)

// Standing is what a user's catalogs say of a package on disk.
type Standing struct {
	// Digest leaves out the caches that Python writes as it runs the package; Exact does not.
	Digest, Exact string
	// Banned gives the reason if the package is revoked or denied.
	Banned       string
	IsUsable     bool
	Capabilities []effect.Capability
}

// StandingOf looks a package up in the catalogs that the policy names, or else in those that the user has installed from.
func StandingOf(ctx context.Context, place, state string, machine *policy.Policy) (Standing, error) {
	records, err := recordsOf(place, nil)
	if err != nil {
		return Standing{}, err
	}
	s := Standing{Exact: records.Digest()}
	maps.DeleteFunc(records, func(name, _ string) bool { return strings.Contains("/"+name, "/__pycache__/") })
	if s.Digest = records.Digest(); machine.DeniesDigest(s.Digest) || machine.DeniesDigest(s.Exact) {
		s.Banned = "the policy denies its digest."
	}
	folders := machine.Catalogs()
	if folders == nil {
		installed, err := ReadInstalled(state)
		if err != nil {
			return s, err
		}
		for _, owned := range installed.Paths {
			folders = append(folders, owned.Catalog)
		}
		slices.Sort(folders)
		// A catalog that was only cloned to install from may be gone.
		folders = slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
			_, err := os.Stat(filepath.Join(folder, PolicyFile))
			return err != nil
		})
	}
	for _, folder := range folders {
		if err := s.consult(ctx, folder, machine); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *Standing) consult(ctx context.Context, folder string, machine *policy.Policy) error {
	c, err := Open(folder, machine)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, digest := range []string{s.Digest, s.Exact} {
		if revoked := c.Lock.Revocation(digest); revoked != nil {
			s.Banned = revoked.Reason
		} else if c.Policy.DeniesDigest(digest) {
			s.Banned = "the catalog's policy denies its digest."
		}
	}
	for _, name := range c.Names() {
		if entry := c.Lock.Packages[name]; entry.Digest == s.Digest || entry.Digest == s.Exact {
			status, err := c.status(ctx, name, Checks{})
			if err != nil {
				return err
			} else if status.IsUsable() {
				s.IsUsable, s.Capabilities = true, entry.Capabilities
			}
		}
	}
	return nil
}
