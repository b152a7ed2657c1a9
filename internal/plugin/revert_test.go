package plugin

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// objectOf is nil for "null".
func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	if object == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: object}
}

func owing(t *testing.T, operation v1alpha1.Operation, before, after string) *v1alpha1.Debt {
	d := &v1alpha1.Debt{Status: v1alpha1.DebtStatus{Phase: v1alpha1.DebtOpen, Operation: operation}}
	for _, change := range field.Diff(objectOf(t, before).Object, objectOf(t, after).Object) {
		d.Status.Fields = append(d.Status.Fields, v1alpha1.OwedField{FieldChange: change})
	}
	return d
}

func TestARevertUndoesOnlyWhatIsStillLive(t *testing.T) {
	const synced = "{metadata: {managedFields: [{manager: argocd-controller}]}, a: 2}"
	for name, c := range map[string]struct {
		operation         v1alpha1.Operation
		before, after     string
		live              string
		undone, leftAlone string
	}{
		"all of it":             {v1alpha1.OperationUpdate, "{a: 1, b: 1}", "{a: 2, b: 2}", "{a: 2, b: 2}", "a b", ""},
		"Git has won a field":   {v1alpha1.OperationUpdate, "{a: 1, b: 1}", "{a: 2, b: 2}", "{a: 3, b: 2}", "b", "a has become 3"},
		"Git has removed it":    {v1alpha1.OperationUpdate, "{a: 1}", "{a: 2}", "{}", "", "a is gone"},
		"its holder is gone":    {v1alpha1.OperationUpdate, "{m: {a: 1, b: 1}}", "{m: {b: 1}}", "{}", "", "m.a is gone"},
		"an item was filled in": {v1alpha1.OperationUpdate, "{}", "{l: [{name: a}]}", "{l: [{name: a, port: 1}]}", "l[name=a]", ""},
		"a creation":            {v1alpha1.OperationCreate, "{}", "{a: 2}", "{a: 2}", "a", ""},
		"an adopted creation":   {v1alpha1.OperationCreate, "{}", "{a: 2}", synced, "", "Git has taken the object over"},
		"a deletion":            {v1alpha1.OperationDelete, "{a: 1}", "{}", "null", "a", ""},
		"an undone deletion":    {v1alpha1.OperationDelete, "{a: 1}", "{}", synced, "", "the object is back already"},
	} {
		u := undoOf(owing(t, c.operation, c.before, c.after), objectOf(t, c.live))
		var paths []string
		for _, f := range u.held.Status.Fields {
			paths = append(paths, f.Path)
		}
		undone, leftAlone := strings.Join(paths, " "), strings.Join(u.leftAlone, "; ")
		if undone != c.undone || leftAlone != c.leftAlone || u.writes() != (c.undone != "") {
			t.Errorf("%s: it undoes %q and leaves %q, want %q and %q", name, undone, leftAlone, c.undone, c.leftAlone)
		}
	}
}

func TestWhenADebtIsBehindItsObject(t *testing.T) {
	const later = "{a: 2, metadata: {managedFields: [{manager: kubectl-edit, time: '2026-03-01T03:00:05Z'}]}}"
	for name, c := range map[string]struct {
		observed, live string
		want           bool
	}{
		"as the controller saw it":       {"{a: 2}", "{a: 2, status: {b: 1}}", false},
		"changed since":                  {"{a: 2}", "{a: 2, b: 1}", true},
		"unread, with the owed value":    {"", "{a: 2}", false},
		"unread, with another":           {"", "{a: 3}", true},
		"unread, and written to by hand": {"", later, true},
	} {
		d := owing(t, v1alpha1.OperationUpdate, "{a: 1}", "{a: 2}")
		d.Status.LastChange = new(metav1.NewMicroTime(time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)))
		if c.observed != "" {
			d.Status.Observed = debt.Fingerprint(objectOf(t, c.observed).Object)
		}
		if got := isBehind(d, objectOf(t, c.live)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
