package decide

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func update(t *testing.T, apiVersion, kind, before, after string) *Write {
	t.Helper()
	write := &Write{Time: noon, Person: v1alpha1.Person{Name: "oncall"}, Operation: v1alpha1.OperationUpdate}
	if err := yaml.Unmarshal([]byte("["+before+","+after+"]"), &[]*map[string]any{&write.Before, &write.After}); err != nil {
		t.Fatal(err)
	}
	gvk := (&unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}).GroupVersionKind()
	write.Object = v1alpha1.ObjectReference{APIGroup: gvk.Group, Version: gvk.Version, Kind: kind, Namespace: "shop", Name: "a"}
	return write
}

func TestHarmless(t *testing.T) {
	const terminating = `deletionTimestamp: "2026-01-01T00:00:00Z"`
	for _, test := range []struct {
		apiVersion, kind, before, after string
		want                            bool
	}{
		{"argoproj.io/v1alpha1", "Application", "{}", "{metadata: {annotations: {argocd.argoproj.io/refresh: hard}}}", true},
		{"argoproj.io/v1alpha1", "Application", "{}", "{operation: {sync: {}}}", true},
		{"example.com/v1", "Widget", "{}", "{operation: {sync: {}}}", false},
		{"external-secrets.io/v1", "ExternalSecret", "{}", "{metadata: {annotations: {force-sync: now}}}", true},
		{"external-secrets.io/v1", "ExternalSecret", "{}", "{metadata: {annotations: {force-sync: now}}, spec: {}}", false},
		{"v1", "ConfigMap", "{}", "{metadata: {annotations: {force-sync: now}}}", false},
		{"example.com/v1", "Node", "{spec: {}}", "{spec: {unschedulable: true}}", false},
		{"v1", "Namespace", "{metadata: {" + terminating + "}, spec: {finalizers: [a]}}", "{spec: {}}", true},
		{"v1", "Namespace", "{spec: {finalizers: [a]}}", "{spec: {}}", false},
		{"v1", "ConfigMap", "{metadata: {" + terminating + ", finalizers: [a]}}", "{metadata: {finalizers: [b]}}", false},
	} {
		if write := update(t, test.apiVersion, test.kind, test.before, test.after); write.Harmless(write.Fields(field.Redactor{}, nil)) != test.want {
			t.Errorf("%s from %s to %s: harmless should be %t", test.kind, test.before, test.after, test.want)
		}
	}
}

func TestNotOwed(t *testing.T) {
	const owned = "ownerReferences: [{apiVersion: example.com/v1, kind: Shop, name: s, controller: true}]"
	const tracked = `annotations: {argocd.argoproj.io/tracking-id: "app:/ConfigMap:shop/a"}`
	for _, test := range []struct{ apiVersion, kind, before, after, want string }{
		{"batch/v1", "Job", "{}", "{a: 1}", "it is a Job"},
		{"example.com/v1", "Job", "{}", "{a: 1}", ""},
		{"v1", "ConfigMap", "{metadata: {" + owned + "}}", "{a: 1}", "it is controlled by shop.example.com/s"},
		{"v1", "ConfigMap", "{metadata: {" + owned + "," + tracked + "}}", "{a: 1}", ""},
		{"v1", "ConfigMap", "{metadata: {" + tracked + "}}", "{}", "the GitOps engine sets these marks"},
		{"v1", "ConfigMap", "{metadata: {labels: {app.kubernetes.io/instance: app}}}", "{}", "the GitOps engine sets these marks"},
	} {
		write := update(t, test.apiVersion, test.kind, test.before, test.after)
		if got := write.Change(write.Fields(field.Redactor{}, nil), &v1alpha1.Emergency{}).NotOwed; got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.kind, test.before, got, test.want)
		}
	}
}

func TestPermit(t *testing.T) {
	write := update(t, "apps/v1", "Deployment", "{}", "{a: 1}")
	for name, test := range map[string]struct {
		alter func(*v1alpha1.Emergency)
		want  bool
	}{
		"as opened":           {func(*v1alpha1.Emergency) {}, true},
		"another API version": {func(e *v1alpha1.Emergency) { e.Spec.Object.Version = "v2" }, true},
		"the namespace":       {func(e *v1alpha1.Emergency) { e.Spec.Object = v1alpha1.ObjectReference{Kind: "Namespace", Name: "shop"} }, true},
		"a fast clock":        {func(e *v1alpha1.Emergency) { e.Spec.Start.Time = noon.Add(time.Minute) }, true},
		"another namespace":   {func(e *v1alpha1.Emergency) { e.Spec.Object = v1alpha1.ObjectReference{Kind: "Namespace", Name: "pay"} }, false},
		"another group":       {func(e *v1alpha1.Emergency) { e.Spec.Object.APIGroup = "example.com" }, false},
		"another person":      {func(e *v1alpha1.Emergency) { e.Spec.Person.Name = "colleague" }, false},
		"just ended":          {func(e *v1alpha1.Emergency) { e.Spec.End.Time = noon }, false},
		"post-dated":          {func(e *v1alpha1.Emergency) { e.CreationTimestamp = metav1.NewTime(noon.Add(-time.Hour)) }, false},
	} {
		emergency := v1alpha1.NewEmergency("shop", write.Person, write.Object, "INC-1", write.Time, time.Hour)
		test.alter(emergency)
		if got := write.Permit([]v1alpha1.Emergency{*emergency}, noon) != nil; got != test.want {
			t.Errorf("%s: permitted is %t", name, got)
		}
	}
}

func TestWhatArgoCDRespellsIsNoChange(t *testing.T) {
	for _, test := range []struct {
		before, after string
		want          bool
	}{
		{"syncPolicy: {automated: {prune: false}}", "syncPolicy: {automated: {}}", true},
		{"source: {directory: {recurse: true}}", "source: {directory: {recurse: true, jsonnet: {}}}", true},
		{`sources: [{path: a, helm: {parameters: [{name: b, value: ""}]}}]`, "sources: [{path: a, helm: {parameters: [{name: b}]}}]", true},
		{`ignoreDifferences: [{group: "", kind: Secret}]`, "ignoreDifferences: [{kind: Secret}]", true},
		{"syncPolicy: {automated: {}}", "syncPolicy: {}", false},
		{"project: a", "project: a, syncPolicy: {automated: {}}", false},
		{"syncPolicy: {automated: {}}", "syncPolicy: {automated: {enabled: false}}", false},
		{"syncPolicy: {automated: {prune: true}}", "syncPolicy: {automated: {}}", false},
		{"source: {helm: {valuesObject: {a: 1}}}", "source: {helm: {valuesObject: {a: 1, replicas: 0}}}", false},
		{"source: {helm: {parameters: [{name: a, value: b}]}}", "source: {helm: {parameters: [{name: a}]}}", false},
	} {
		write := update(t, "argoproj.io/v1alpha1", "Application", "{spec: {"+test.before+"}}", "{spec: {"+test.after+"}}")
		if write.Harmless(write.Fields(field.Redactor{}, nil)) != test.want {
			t.Errorf("from %s to %s: harmless should be %t", test.before, test.after, test.want)
		}
	}
}

func TestADenialOffersOnlyWhatTheEditRoleMayRun(t *testing.T) {
	const release = "{type: helm.sh/release.v1, metadata: {labels: {name: shop}}}"
	for _, operation := range []v1alpha1.Operation{v1alpha1.OperationCreate, v1alpha1.OperationUpdate, v1alpha1.OperationDelete} {
		for _, object := range []string{release, "{}"} {
			write := update(t, "v1", "Secret", object, object)
			write.Operation = operation
			if offer := strings.Join(write.Judge("shop", nil).Denial.WayOut, "\n"); strings.Contains(offer, "namespace/") || !strings.Contains(offer, "-n shop") {
				t.Errorf("%s of %s is offered:\n%s", operation, object, offer)
			}
		}
	}
}
