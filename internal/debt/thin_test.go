package debt_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

var unknownKind = kind.Of(schema.GroupVersionKind{})

func named(records []debt.Change) []debt.Change {
	for i := range records {
		records[i].Name, records[i].Spec.ResourceVersion = fmt.Sprint(i), fmt.Sprint(i+1)
	}
	return records
}

func thin(records []debt.Change) []debt.Change {
	var stored []*debt.Change
	for i := range records {
		stored = append(stored, &records[i])
	}
	return debt.Thin(stored)
}

func TestALoopOfWritesIsThinnedToAFewRecords(t *testing.T) {
	states := []string{"{}"}
	for n := range 3000 {
		states = append(states, fmt.Sprintf("{env: [{name: A, value: %d}]}", n))
	}
	var records []debt.Change
	for _, record := range named(recordsOf(t, states...)) {
		record.Status.Outcome = ""
		rival := record
		rival.Name += "-beaten"
		rival.Spec.Fields = []v1alpha1.FieldChange{record.Spec.Fields[0]}
		rival.Spec.Fields[0].New = field.Encode(-1)
		records = append(records, record, rival)
	}
	if thinned := thin(records); len(thinned) > 60 {
		t.Errorf("%d of %d records are left", len(thinned), len(records))
	}
}

func TestThinnedRecordsComeToTheSameDebt(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		values, states := map[string]int{"a": 0, "b": 0, "c": 0}, []string{"{a: 0, m: {b: 0, c: 0}}"}
		for range rapid.IntRange(1, 5).Draw(r, "loops") {
			keys := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 2, rapid.ID).Draw(r, "keys")
			cycle := rapid.SampledFrom([]int{2, 7, 1000}).Draw(r, "cycle")
			for range rapid.IntRange(1, 60).Draw(r, "writes") {
				for _, key := range keys {
					values[key] = (values[key] + 1) % cycle
				}
				states = append(states, fmt.Sprintf("{a: %d, m: {b: %d, c: %d}}", values["a"], values["b"], values["c"]))
			}
			if between := rapid.SampledFrom([]string{"", "null", fmt.Sprintf("{a: %d}", values["a"])}).Draw(r, "between"); between != "" {
				states = append(states, between)
			}
		}
		records := named(recordsOf(t, states...))
		whole, thinned := debt.Fold(unknownKind, debt.Open(records)), debt.Fold(unknownKind, debt.Open(thin(records)))
		if diff := cmp.Diff(whole.Status(), thinned.Status()); diff != "" {
			r.Fatalf("-whole +thinned:\n%s", diff)
		}
	})
}

func TestAValueThatOnlyDigestsDescribeIsTakenFromTheLiveObject(t *testing.T) {
	long := func(n int) string { return fmt.Sprintf("{spec: {size: 1, text: v%0100d}}", n) }
	records := recordsOf(t, "null", long(1), long(2), long(3))
	for _, record := range records[1:] {
		f := &record.Spec.Fields[0]
		field.Shrink(&f.New, &f.NewDigest)
	}
	for live, known := range map[string]bool{long(3): true, long(4): false} {
		ledger := debt.Fold(unknownKind, debt.Open(records))
		ledger.FillIn(manifestOf(t, live))
		if got := field.IsNew(ledger.Entries[0].FieldChange, manifestOf(t, live)["spec"]); got != known {
			t.Errorf("with %s live, the entry is %s", live, field.Describe(ledger.Entries[0].FieldChange))
		}
	}
}
