package debt_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

func TestWhatAnObjectShowsOfGitsValue(t *testing.T) {
	const (
		annotation = "f:metadata: {f:annotations: {f:kubectl.kubernetes.io/last-applied-configuration: {}}}"
		replicas   = "f:spec: {f:replicas: {}}"
		others     = "f:spec: {f:paused: {}, f:selector: {}}"
	)
	updates := func(manager, fields string) string {
		return fmt.Sprintf("{manager: %s, operation: Update, fieldsV1: {%s}}", manager, fields)
	}
	applies := func(manager, fields string) string {
		return strings.Replace(updates(manager, fields), "Update", "Apply", 1)
	}
	// In each case 4 replicas are live.
	for name, c := range map[string]struct {
		lastApplied string
		owners      []string
		want        string
	}{
		"client-side, with no drift":    {"replicas: 4", []string{updates("argocd-controller", annotation+", "+replicas)}, ""},
		"client-side, after drift":      {"replicas: 2", []string{updates("argocd-controller", annotation), updates("hpa", replicas)}, "LastApplied 2, drifted"},
		"client-side, and Git is quiet": {"paused: true", []string{updates("argocd-controller", annotation), updates("hpa", replicas)}, "LastApplied 1, drifted"},
		"server-side, with no drift":    {"", []string{applies("argocd-controller", replicas)}, ""},
		"server-side, after drift":      {"", []string{applies("argocd-controller", others), updates("hpa", replicas)}, "Unknown <nil>, drifted"},
		"an annotation that is left":    {"replicas: 2", []string{applies("argocd-controller", replicas)}, ""},
		"a person's own apply": {
			"replicas: 4", []string{updates("argocd-controller", others), updates("kubectl-client-side-apply", annotation+", "+replicas)}, "Unknown <nil>, drifted",
		},
		"a value that nobody owns": {"", []string{applies("argocd-controller", others)}, "Live <nil>"},
		"no managedFields":         {"", nil, ""},
	} {
		const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {managedFields: [%s]}, spec: {%s}}"
		live := &unstructured.Unstructured{Object: manifestOf(t, fmt.Sprintf(deployment, strings.Join(c.owners, ", "), "replicas: 4"))}
		if c.lastApplied != "" {
			manifest := manifestOf(t, fmt.Sprintf(deployment, "", c.lastApplied))
			live.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(field.Encode(manifest).Raw)})
		}
		found := debt.Found{Kind: kind.Of(live.GroupVersionKind()), Object: live.Object, Owners: apply.OwnersOf(live.GetManagedFields())}
		got := ""
		for _, baseline := range found.Baselines(field.Diff(live.Object, manifestOf(t, fmt.Sprintf(deployment, "", "replicas: 9")))) {
			if got += fmt.Sprint(baseline.Source, " ", field.Load(baseline.Value)); baseline.Drifted {
				got += ", drifted"
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
