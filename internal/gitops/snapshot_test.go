package gitops

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func TestDeclaration(t *testing.T) {
	secret, unseen := core("Secret", "shop", "key-t94mb2k7c8"), core("ConfigMap", "shop", "unseen")
	snapshot := Snapshot{
		Manifests: NewManifests([]*unstructured.Unstructured{manifestOf(secret)}, "shop"),
		Unseen:    map[v1alpha1.ObjectReference]bool{unversioned(unseen): true},
		Hidden:    map[v1alpha1.ObjectReference][]string{unversioned(secret): {"data"}},
	}
	type answer struct{ declared, showsType, showsData bool }
	for object, want := range map[v1alpha1.ObjectReference]answer{
		secret:                                   {declared: true, showsType: true},
		core("Secret", "shop", "key-5k8h7dd4f9"): {declared: true, showsType: true},
		core("ConfigMap", "shop", "absent"):      {showsType: true, showsData: true},
		unseen:                                   {},
	} {
		declaration := snapshot.Declaration(object, v1alpha1.OperationUpdate)
		if got := (answer{declaration.Manifest != nil, declaration.Shows("type"), declaration.Shows("data.password")}); got != want {
			t.Errorf("%s: got %+v, want %+v", object, got, want)
		}
	}
}

func TestAppliedSince(t *testing.T) {
	began := time.Date(2026, 3, 1, 3, 0, 0, 0, time.UTC)
	snapshot := Snapshot{Syncs: map[v1alpha1.ObjectReference]time.Time{core("ConfigMap", "shop", "a"): began, core("Namespace", "shop", "pay"): began}}
	for object, want := range map[v1alpha1.ObjectReference]bool{
		core("ConfigMap", "shop", "a"): true,
		core("ConfigMap", "pay", "a"):  false,
		core("Namespace", "", "pay"):   true,
	} {
		if snapshot.AppliedSince(object, began.Add(-time.Second)) != want || snapshot.AppliedSince(object, began) {
			t.Errorf("%s: want %t before the sync, and false once it has begun", object, want)
		}
	}
}

func TestIgnores(t *testing.T) {
	application := Application{Ignored: []IgnoreRule{
		{Group: "*", Kind: "Po?", JSONPointers: []string{"/spec/containers/1", "/metadata/annotations/a.io~1b", ""}},
		{Kind: "Pod", Name: "other", JSONPointers: []string{"/spec"}},
	}}
	live := map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"name": "app"}, map[string]any{"name": "proxy"}}}}
	for path, want := range map[string]bool{
		"spec.containers[name=proxy].image": true,
		"spec.containers[name=app].image":   false,
		"spec.containers[name=gone]":        false,
		"spec.containers":                   false,
		`metadata.annotations["a.io/b"]`:    true,
		`metadata.annotations["a.io/bc"]`:   false,
	} {
		if got := application.Ignores(core("Pod", "shop", "a"), Pointer(path, live)); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}
