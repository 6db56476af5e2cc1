package inventory

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/skillmoat/skillmoat/internal/testtree"
)

var update = flag.Bool("update", false, "rewrite the expected inventory")

func describe(m testtree.Machine, inv *Inventory) string {
	var text strings.Builder
	for _, i := range inv.Items {
		words := []string{string(i.Scope), string(i.Kind), i.Name, i.Path, fmt.Sprint(i.Agents), i.Verdict.String(), "from " + i.Origin.String(), i.Runs, i.Off}
		for _, shadow := range i.ShadowedBy {
			words = append(words, fmt.Sprintf("%s prefers %s", shadow.Agent, shadow.Path))
		}
		fmt.Fprintln(&text, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " | "))
	}
	for _, p := range inv.Problems {
		fmt.Fprintln(&text, "problem", p.Path)
	}
	return m.Relative(text.String())
}

func TestEveryPlaceIsCovered(t *testing.T) {
	archive, err := os.ReadFile("testdata/machine.txtar")
	testtree.Must(t, err)
	m := testtree.New(t, string(archive))
	options := Options{Places: m.Places, Start: m.Path("work/shop/api"), Added: []string{m.Path("extra")}, Projects: []string{m.Path("work")}}
	for _, run := range []string{"cold", "cached"} {
		got := []byte(describe(m, Take(t.Context(), options)))
		if *update {
			testtree.Must(t, os.WriteFile("testdata/machine.want", got, 0o644))
		}
		want, err := os.ReadFile("testdata/machine.want")
		testtree.Must(t, err)
		if difference := diff.Diff("want", want, run, got); difference != nil {
			t.Errorf("%s", difference)
		}
	}
}
