package writeback

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/test/debtcases"
)

func TestTheCasesOfAllJudges(t *testing.T) {
	want := map[debt.Standing]string{debt.Unchanged: "an edit", debt.PartlyPaid: "an edit", debt.Changed: string(Conflict), debt.Paid: "no edit"}
	for _, c := range debtcases.All {
		root := t.TempDir()
		must(0, os.WriteFile(filepath.Join(root, "web.yaml"), []byte(c.Text(c.Git)), 0o600))
		result := must(Plan(t.Context(), &render.Renderer{}, Request{
			Workspace: render.Workspace{Roots: map[string]string{"": root}},
			Sources:   []render.Source{{Folder: render.File{Path: "."}, Namespace: "shop"}},
			Changes:   []Change{ChangeOf(c.Debt(), c.Kind(), nil)},
		}))
		got := "no edit"
		if stall := result.Outcomes[0].Stall; stall != nil {
			got = string(stall.Reason)
		} else if len(result.Edits) > 0 {
			got = "an edit"
		}
		if got != want[c.Want] || strings.Contains(result.Diff(), "weight") {
			t.Errorf("%s: got %s, want %s: %+v\n%s", c.Name, got, want[c.Want], result.Outcomes[0].Stall, result.Diff())
		}
	}
}
