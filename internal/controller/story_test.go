package controller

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
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/kube/field"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// story plays the API server and the webhook for one Deployment, and runs the planner on it.
type story struct {
	t failer
	facts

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
	if err := yaml.Unmarshal([]byte("apiVersion: apps/v1\nkind: Deployment\nspec: {"+spec+"}"), &object); err != nil {
		panic(err)
	}
	return object
}

func newStory(t failer, spec string) *story {
	s := &story{t: t, person: "ann", facts: facts{
		now: time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC), deadline: 24 * time.Hour, verified: true,
		live: liveState{version: "v1"}, git: gitState{unknown: reasonNoArgoCD},
	}}
	s.machineWrites(spec)
	s.now = s.now.Add(time.Hour)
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
	u.SetCreationTimestamp(metav1.NewTime(s.now))
	if s.live.object != nil {
		u.SetUID(s.live.unstructured().GetUID())
		u.SetCreationTimestamp(s.live.unstructured().GetCreationTimestamp())
	}
	return u.Object
}

func (s *story) machineWrites(spec string) { s.live.object = s.stamp(deploymentWith(spec)) }

// admit records a write, and returns the function that stores it.
func (s *story) admit(after map[string]any) (store func()) {
	s.now = s.now.Add(10 * time.Millisecond)
	after = s.stamp(after)
	current := s.live.unstructured()
	change := &v1alpha1.EmergencyChange{Spec: v1alpha1.EmergencyChangeSpec{
		Person: v1alpha1.Person{Name: s.person}, Reason: "INC-1", Time: metav1.NewMicroTime(s.now), Object: storyObject,
		Operation: operationOf(s.live.object != nil, after != nil), Fields: field.Diff(s.live.object, after),
		UID: current.GetUID(), ResourceVersion: current.GetResourceVersion(),
	}}
	if s.live.object == nil {
		change.Spec.UID = (&unstructured.Unstructured{Object: after}).GetUID()
	}
	change.Name = fmt.Sprintf("change-%03d", len(s.all))
	s.all, s.changes = append(s.all, change), append(s.changes, change)
	return func() { s.live.object = after }
}

func (s *story) attempts(spec string) (store func()) { return s.admit(deploymentWith(spec)) }

func (s *story) writes(specs ...string) {
	for _, spec := range specs {
		s.attempts(spec)()
	}
}

// gitHas connects Argo CD, with an Application that is at rest.
func (s *story) gitHas(spec string) {
	application := &argocd.Application{}
	application.Status.Sync.Revision = "abc123"
	s.git = gitState{ref: &v1alpha1.ApplicationReference{Name: "shop"}, application: application, manifest: deploymentWith(spec)}
}

// synced has Argo CD finish a sync of the object.
func (s *story) synced() {
	s.git.application.Status.OperationState = &argocd.OperationState{
		Phase: "Succeeded", StartedAt: metav1.NewTime(s.now.Add(time.Second)),
		SyncResult: &argocd.SyncResult{
			Revised:   s.git.application.Status.Sync.Revised,
			Resources: []argocd.Resource{{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "checkout"}},
		},
	}
}

// run plans after some time, and stores the plan.
func (s *story) run(after time.Duration) plan {
	s.now = s.now.Add(after)
	sortChanges(s.changes)
	p := decide(s.facts)
	if p.fresh {
		s.debt = &v1alpha1.Debt{Spec: v1alpha1.DebtSpec{Object: storyObject}}
	}
	if p.status != nil {
		s.debt.Status = *p.status
	}
	for _, e := range p.events {
		s.events = append(s.events, e.reason)
	}
	s.changes = slices.DeleteFunc(s.changes, func(change *v1alpha1.EmergencyChange) bool { return change.Status.Settlement != nil })
	return p
}

// summary is the debt in one line.
func (s *story) summary() string {
	if s.debt == nil {
		return "no debt"
	}
	status := s.debt.Status
	if status.Settlement != nil {
		return settlementText(v1alpha1.Settlement{Resolution: status.Settlement.Resolution, By: status.Settlement.By, Commit: status.Settlement.Commit})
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
