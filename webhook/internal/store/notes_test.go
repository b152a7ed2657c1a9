package store

import (
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func TestANoteLeavesTheRestOfTheStatusAlone(t *testing.T) {
	type notes = v1alpha1.EmergencyChangeStatus
	deleted := notes{Seen: v1alpha1.Sighting{DeletedBy: "argocd", Deleted: field.Encode(map[string]any{"n": int64(1<<60 + 1)})}}
	for name, c := range map[string]struct {
		before, after notes
		want          string
	}{
		"the first note":              {notes{}, deleted, `{"status":{"seen":{"deleted":{"n":1152921504606846977},"deletedBy":"argocd"}}}`},
		"the last note is taken back": {deleted, notes{}, `{"status":{"seen":null}}`},
		"a write is found after all":  {notes{Missed: true}, notes{}, `{"status":{"missed":null}}`},
	} {
		if got, err := notePatch(c.before, c.after); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}
