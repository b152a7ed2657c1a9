package settle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/fixture"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// story plays the API server and the webhook for one Deployment, and runs the planner on it.
type story struct {
	t failer
	Facts

	person  string
	version int
	// all has every record, and changes only those that are not yet labelled.
	all    []*v1alpha1.EmergencyChange
	events []string
}

var storyObject = v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "checkout"}

// deploymentWith has a spec in YAML's flow style. An empty one means no object.
func deploymentWith(spec string) map[string]any {
	if spec == "" {
		return nil
	}
	var object map[string]any
	if err := yaml.Unmarshal([]byte(fixture.OnlySpec(spec)), &object); err != nil {
		panic(err)
	}
	return object
}

func newStory(t failer, spec string) *story {
	s := &story{t: t, person: "ann", Facts: Facts{
		Now: time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC), Deadline: 24 * time.Hour, Verified: true,
		Witnessed: true,
		Kind:      kind.Of(storyObject.GroupVersionKind()), Live: Live{Live: debt.Live{Version: "v1", WatchedSince: time.Unix(1, 0)}}, Git: Git{Unknown: ReasonNoEngine},
	}}
	s.machineWrites(spec)
	s.Now = s.Now.Add(time.Hour)
	return s
}

func (s *story) stamp(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	s.version++
	u := unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	u.SetResourceVersion(strconv.Itoa(s.version))
	u.SetUID(types.UID("uid-" + strconv.Itoa(s.version)))
	u.SetCreationTimestamp(metav1.NewTime(s.Now))
	u.SetGeneration(s.Live.Meta().GetGeneration())
	if !field.Equal(object["spec"], s.Live.Object["spec"]) {
		u.SetGeneration(u.GetGeneration() + 1)
	}
	if s.Live.Object != nil {
		u.SetUID(s.Live.Meta().GetUID())
		u.SetCreationTimestamp(s.Live.Meta().GetCreationTimestamp())
	}
	return u.Object
}

func (s *story) machineWrites(spec string) { s.Live.Object = s.stamp(deploymentWith(spec)) }

func operationOf(wasThere, isThere bool) v1alpha1.Operation {
	switch {
	case !wasThere:
		return v1alpha1.OperationCreate
	case !isThere:
		return v1alpha1.OperationDelete
	}
	return v1alpha1.OperationUpdate
}

// admit records a write, and returns the function that stores it.
func (s *story) admit(after map[string]any) (store func()) {
	s.Now = s.Now.Add(10 * time.Millisecond)
	after = s.stamp(after)
	current := s.Live.Meta()
	change := &v1alpha1.EmergencyChange{Spec: v1alpha1.EmergencyChangeSpec{
		Person: v1alpha1.Person{Name: s.person}, Reason: "INC-1", Time: metav1.NewMicroTime(s.Now), Object: storyObject,
		Operation: operationOf(s.Live.Object != nil, after != nil), Fields: field.Diff(s.Live.Object, after),
		UID: current.GetUID(), ResourceVersion: current.GetResourceVersion(), Generation: current.GetGeneration(),
	}}
	if s.Live.Object == nil {
		change.Spec.UID = (&unstructured.Unstructured{Object: after}).GetUID()
	}
	change.Name = fmt.Sprintf("change-%03d", len(s.all))
	s.all, s.Changes = append(s.all, change), append(s.Changes, change)
	return func() { s.Live.Object = after }
}

func (s *story) attempts(spec string) (store func()) { return s.admit(deploymentWith(spec)) }

func (s *story) writes(specs ...string) {
	for _, spec := range specs {
		s.attempts(spec)()
	}
}

// gitHas connects an engine, with an Application that is at rest.
func (s *story) gitHas(spec string) {
	s.Git = Git{
		Ref: &v1alpha1.ApplicationReference{Name: "shop"}, Snapshot: &gitops.Snapshot{Revision: "abc123"},
		Declaration: gitops.Declaration{Known: true, Revision: "abc123", Manifest: deploymentWith(spec)},
	}
}

// synced has the engine finish a sync of the object.
func (s *story) synced() {
	s.Git.Snapshot.Syncs = map[v1alpha1.ObjectReference]time.Time{storyObject: s.Now.Add(time.Second)}
}

// run plans after some time, and stores the plan.
func (s *story) run(after time.Duration) Plan {
	s.Now = s.Now.Add(after)
	debt.Sort(s.Changes)
	p := Decide(s.Facts)
	if p.Fresh {
		s.Debt = &v1alpha1.Debt{Spec: v1alpha1.DebtSpec{Object: storyObject}}
	}
	if p.Status != nil {
		s.Debt.Status = *p.Status
	}
	for _, e := range p.Events {
		s.events = append(s.events, e.Reason)
	}
	s.Changes = slices.DeleteFunc(s.Changes, func(change *v1alpha1.EmergencyChange) bool { return change.Status.Settlement != nil })
	return p
}

// summary is the debt in one line.
func (s *story) summary() string {
	if s.Debt == nil {
		return "no debt"
	}
	status := s.Debt.Status
	if status.Settlement != nil {
		return SettlementText(v1alpha1.Settlement{Resolution: status.Settlement.Resolution, By: status.Settlement.By, Commit: status.Settlement.Commit})
	}
	words := []string{string(status.Operation)}
	for _, f := range status.Fields {
		if status.Operation == v1alpha1.OperationUpdate {
			words = append(words, field.Describe(f.FieldChange))
		}
	}
	for _, kind := range []string{v1alpha1.ConditionLost, v1alpha1.ConditionOverdue} {
		if meta.IsStatusConditionTrue(status.Conditions, kind) {
			words = append(words, kind)
		}
	}
	return strings.Join(words, "; ")
}

// expect plans a second later, and compares the debt.
func (s *story) expect(want string) {
	s.t.Helper()
	if s.run(time.Second); s.summary() != want {
		s.t.Fatalf("the debt is\n  %s\nwant\n  %s", s.summary(), want)
	}
}

// expectRecords compares each record's outcome and resolution.
func (s *story) expectRecords(want ...string) {
	s.t.Helper()
	var got []string
	for _, change := range s.all {
		text := string(change.Status.Outcome)
		if change.Status.Settlement != nil {
			text += "/" + string(change.Status.Settlement.Resolution)
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the records are %q, want %q", got, want)
	}
}

func (s *story) expectEvents(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.events, want) {
		s.t.Fatalf("the events are %q, want %q", s.events, want)
	}
}
