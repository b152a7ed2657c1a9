package debt_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// recordsOf takes an object through its states. A state that starts with a
// resolution and a space is reached by a write that has since been settled so.
func recordsOf(t *testing.T, states ...string) (records []debt.Change) {
	before := manifestOf(t, states[0])
	for i, state := range states[1:] {
		record := debt.Change{Status: v1alpha1.EmergencyChangeStatus{Outcome: v1alpha1.OutcomeStored}}
		if resolution, rest, found := strings.Cut(state, " {"); found && !strings.HasPrefix(state, "{") {
			record.Status.Settlement, state = &v1alpha1.Settlement{Resolution: v1alpha1.Resolution(resolution)}, "{"+rest
		}
		after := manifestOf(t, state)
		record.Spec = v1alpha1.EmergencyChangeSpec{
			Time: metav1.NewMicroTime(time.Unix(int64(i), 0)), Operation: v1alpha1.OperationUpdate, Fields: field.Diff(before, after),
		}
		if before == nil {
			record.Spec.Operation = v1alpha1.OperationCreate
		} else if after == nil {
			record.Spec.Operation = v1alpha1.OperationDelete
		}
		records, before = append(records, record), after
	}
	return records
}

func TestWhatTheRecordsComeTo(t *testing.T) {
	for name, c := range map[string]struct {
		states []string
		want   string
	}{
		"2, 5, 8":                {[]string{"{a: 2}", "{a: 5}", "{a: 8}"}, "Update; a: 2 -> 8 by way of 5"},
		"there and back":         {[]string{"{a: 2}", "{a: 5}", "{a: 2}"}, "Update"},
		"added and then changed": {[]string{"{}", "{l: [{name: a}]}", "{l: [{name: a, v: 1}]}"}, `Update; l[name=a]: (none) -> {"name":"a","v":1} by way of map[name:a]`},
		"replaced by force":      {[]string{"{s: {a: 1, b: 1}}", "null", "{s: {a: 1, b: 2}}"}, "Update; s.b: 1 -> 2"},
		"changed, then replaced": {[]string{"{s: {a: 1, b: 1}}", "{s: {a: 2, b: 1}}", "null", "{s: {a: 2, b: 2}}"}, "Update; s.a: 1 -> 2; s.b: 1 -> 2"},
		"an item is put back by force": {
			[]string{"{s: {l: [{name: a, v: 1}, {name: b}]}}", "null", "{s: {l: [{name: b}]}}", "null", "{s: {l: [{name: b}, {name: a, v: 2}]}}"},
			"Update; s.l[name=a].v: 1 -> 2 by way of <nil>",
		},
		"a list is reordered by force": {
			[]string{"{s: {l: [{name: a}, {name: b}]}}", "null", "{s: {l: [{name: b}, {name: a}]}}"},
			`Update; s.l: [{"name":"a"},{"name":"b"}] -> [{"name":"b"},{"name":"a"}]`,
		},
		"created and deleted":  {[]string{"null", "{a: 1}", "null"}, ""},
		"over a discarded fix": {[]string{"{a: 2}", "Discarded {a: 4}", "{a: 5}"}, "Update; a: 4 -> 5 from Git's 2"},
		"over a paid one":      {[]string{"{a: 2}", "WrittenBack {a: 4}", "{a: 5}"}, "Update; a: 4 -> 5"},
	} {
		status := debt.Fold(kind.Of(schema.GroupVersionKind{}), debt.Open(recordsOf(t, c.states...))).Status()
		got := string(status.Operation)
		for _, owed := range status.Fields {
			got += "; " + field.Describe(owed.FieldChange)
			for _, step := range *cmp.Or(owed.Steps, new([]v1alpha1.Value)) {
				if !field.IsNew(owed.FieldChange, field.Load(step)) {
					got += fmt.Sprint(" by way of ", field.Load(step))
				}
			}
			if owed.Baseline != nil {
				got += fmt.Sprint(" from Git's ", field.Load(owed.Baseline.Value))
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARevertedFieldIsNotTakenForGits(t *testing.T) {
	changes := debt.Open(recordsOf(t, "{a: 1, b: 1}", "{a: 2, b: 2}", "{a: 2, b: 1}", "{a: 2, b: 3}"))
	changes[2].Spec.Baselines = debt.UnknownBaselines(changes[2].Spec.Fields)
	debt.Release("a", v1alpha1.Settlement{Resolution: v1alpha1.ResolutionSuperseded}, changes[0])
	debt.Settle(v1alpha1.Settlement{Resolution: v1alpha1.ResolutionReverted}, changes[:2]...)

	if whole := changes[0].Status.Settlement.Resolution; whole != v1alpha1.ResolutionSuperseded {
		t.Errorf("the first change ended as %s", whole)
	}
	owed := debt.Fold(kind.Of(schema.GroupVersionKind{}), changes).Fields()
	if len(owed) != 1 || !debt.IsOldValue(owed[0].Baseline, owed[0].FieldChange) {
		t.Errorf("Git has b: 1, but the debt is %s", field.Encode(owed).Raw)
	}
}
