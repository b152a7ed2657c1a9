package settle

import (
	"flag"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	if err := flag.Set("rapid.checks", "500"); err != nil {
		panic(err)
	}
}

// drawDeployment draws from few enough objects that writes often undo each other. It can be nil.
func drawDeployment(t *rapid.T) map[string]any {
	if rapid.IntRange(0, 7).Draw(t, "exists") == 7 {
		return nil
	}
	return deploymentWith("a: " + rapid.SampledFrom([]string{"1", "2", "3"}).Draw(t, "a") +
		rapid.SampledFrom([]string{"", ", m: {x: 1}", ", m: {x: 2}", ", m: {x: 1, z: {w: 1}}", ", m: {x: 1, z: {w: 2}}"}).Draw(t, "m") +
		rapid.SampledFrom([]string{"", ", env: [{name: A, value: a}]", ", env: [{name: A, value: b}]", ", env: [{name: A, value: b}, {name: B}]"}).Draw(t, "env"))
}

// crash runs the planner, and stores only the outcomes and the first few releases, as write orders them.
func (s *story) crash(releases int) {
	debt.Sort(s.Changes)
	f := s.Facts
	f.Changes = nil
	for _, change := range s.Changes {
		f.Changes = append(f.Changes, change.DeepCopy())
	}
	Decide(f)
	for i, planned := range slices.Backward(f.Changes) {
		if debt.IsRelease(planned) {
			if releases--; releases < 0 {
				continue
			}
		}
		s.Changes[i].Status = planned.Status
	}
}

// drawWrite makes a write that may fail, after which the controller may run or crash.
func drawWrite(t *rapid.T, s *story) {
	s.Now = s.Now.Add(time.Duration(rapid.IntRange(0, 1).Draw(t, "pause")) * debt.InFlight)
	if s.Live.Object != nil && rapid.Bool().Draw(t, "status update") {
		s.Live.Object = s.stamp(s.Live.Object)
	}
	after := drawDeployment(t)
	if (after == nil) == (s.Live.Object == nil) && len(field.Diff(s.Live.Object, after)) == 0 {
		return
	}
	if store := s.admit(after); rapid.IntRange(0, 3).Draw(t, "fails") < 3 {
		store()
	}
	switch rapid.IntRange(0, 2).Draw(t, "controller") {
	case 1:
		s.run(0)
	case 2:
		s.crash(rapid.IntRange(0, 2).Draw(t, "releases"))
	}
}

// Whatever is written, fails or crashes, the debt leads from the object as it was to the live one.
func TestTheDebtIsTheDifferenceFromBefore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory(t, "")
		s.Live.Object = s.stamp(drawDeployment(t))
		before := s.Live.Object
		for range rapid.IntRange(1, 8).Draw(t, "writes") {
			drawWrite(t, s)
		}
		s.run(debt.InFlight)
		s.run(0)

		same := (before == nil) == (s.Live.Object == nil) && len(field.Diff(before, s.Live.Object)) == 0
		if open := s.Debt != nil && s.Debt.Status.Phase != v1alpha1.DebtSettled; open == same || same && len(s.Changes) > 0 {
			t.Fatalf("%v became %v, and the debt is %s with %d open changes", before, s.Live.Object, s.summary(), len(s.Changes))
		}
		if same {
			return
		}
		undone := map[string]any{}
		if s.Live.Object != nil {
			undone = runtime.DeepCopyJSON(s.Live.Object)
		}
		for _, f := range slices.Backward(s.Debt.Status.Fields) {
			if err := field.Undo(undone, f.FieldChange); err != nil {
				t.Fatalf("undoing %s: %v", s.summary(), err)
			}
		}
		if s.Debt.Status.Operation != operationOf(before != nil, s.Live.Object != nil) || len(field.Diff(before, undone)) > 0 || slices.Contains(s.events, "FixLost") {
			t.Fatalf("%v became %v, but the debt is %s, which leads back to %v; events %v", before, s.Live.Object, s.summary(), undone, s.events)
		}
	})
}
