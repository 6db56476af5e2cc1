package scan

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func TestStreamHandsOnPackagesInOrderAndEarly(t *testing.T) {
	const skills = 200
	root, files, want := t.TempDir(), map[string]string{"a/SKILL.md": plainSkill, "a-b/SKILL.md": plainSkill, "a/c/SKILL.md": plainSkill + pipedInstaller}, []string{"a review", "a-b pass", "a/c review"}
	for i := range skills {
		files[fmt.Sprintf("d%03d/SKILL.md", i)], want = plainSkill, append(want, fmt.Sprintf("d%03d pass", i))
	}
	writeTree(t, root, files)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var scanner Scanner
	var got []string
	result := scanner.Stream(t.Context(), []string{root + "/absent", root}, func(p *Package) {
		if got = append(got, p.Path[len(root)+1:]+" "+p.Verdict.String()); scanner.Progress.Done.Load() > int64(len(got))+skills/2 {
			t.Errorf("%s came after %d packages were done", p.Path, scanner.Progress.Done.Load())
		}
	})
	if !slices.Equal(got, want) || len(result.Errors) != 1 || len(result.Packages) != 0 {
		t.Errorf("got %v and %+v", got, result)
	}
}
