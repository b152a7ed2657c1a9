package plugin

import (
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func TestFieldDiffLines(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, git any
		want               string
	}{
		"text that looks like a number": {"1", 1, "1", "-   \"1\"\n+   1"},
		"a third value in Git":          {2, 5, 3, "-   2\n+   5\n    (Git has 3)"},
		"one line of a file":            {"1\n2\n3\n4\n5\tx", "1\n2\n3\n4\n5\ty", nil, "    2\n    3\n    4\n-   5    x\n+   5    y"},
	} {
		f := v1alpha1.OwedField{FieldChange: field.Diff(map[string]any{"a": c.before}, map[string]any{"a": c.after})[0]}
		if c.git != nil {
			f.Git = field.Encode(c.git)
		}
		if got := strings.Join(fieldDiffLines(f), "\n"); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}
