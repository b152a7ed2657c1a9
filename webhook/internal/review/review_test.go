package review

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

func reviewOf(object string) []byte {
	return []byte(`{"apiVersion": "admission.k8s.io/v1", "request": {"uid": "1", "operation": "CREATE", "name": "a", "namespace": "shop",
		"kind": {"group": "apps", "version": "v1", "kind": "Deployment"}, "resource": {"group": "apps", "version": "v1", "resource": "deployments"},
		"subResource": "s", "dryRun": true, "options": {"kind": "CreateOptions", "fieldManager": "kubectl-edit"}, "oldObject": null,
		"userInfo": {"username": "u", "uid": "2", "groups": ["g"], "extra": {"k": ["v"]}}, "object": ` + object + `}}`)
}

func TestDecode(t *testing.T) {
	got, err := Decode(reviewOf(`{"metadata": {"managedFields": [{}], "name": "a"}, "status": {}, "spec": {"status": 1, "": 1.5}}`))
	want := &Request{
		UID: "1", Operation: "CREATE", Name: "a", Namespace: "shop", Subresource: "s", DryRun: true, FieldManager: "kubectl-edit",
		Kind:     metav1.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"},
		Resource: metav1.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
		User:     v1alpha1.Person{Name: "u", UID: "2", Groups: []string{"g"}, Extra: map[string][]string{"k": {"v"}}},
		Managed:  ManagedFields(" [{}]"),
		Object:   map[string]any{"metadata": map[string]any{"name": "a"}, "spec": map[string]any{"status": int64(1), "": 1.5}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

func FuzzDecodeAgreesWithKubernetes(f *testing.F) {
	for _, seed := range []string{`{"a\u003c": [null, true, -0, 1e3, 9007199254740993, {}, []]}`, `"\ud83d\ude00\n障"`, `{"a":`, `1e999`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Decode([]byte(text))
		var want any
		if !json.Valid([]byte(text)) || kjson.Unmarshal([]byte(text), &want) != nil {
			return
		}
		// The API server sends what it has decoded and encoded again.
		encoded := field.Encode(want).Raw
		want, _ = field.Decode(field.Encode(want))
		if got, err := Decode(reviewOf(`{"spec": ` + string(encoded) + `}`)); err != nil || !field.Equal(got.Object["spec"], want) {
			t.Fatalf("got %+v (%v), want %v", got, err, want)
		}
	})
}
