package gitops

import (
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

func TestMarkedBy(t *testing.T) {
	deployment := v1alpha1.ObjectReference{APIGroup: "apps", Kind: "Deployment", Namespace: "shop", Name: "a"}
	role := v1alpha1.ObjectReference{APIGroup: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "x:y"}
	for name, test := range map[string]struct {
		object                  v1alpha1.ObjectReference
		annotation, label, want string
	}{
		"annotation":        {deployment, "prod:apps/Deployment:shop/a", "other", "prod"},
		"any namespace":     {deployment, "team_prod:apps/Deployment:shop/a", "", "team/prod"},
		"cluster-scoped":    {role, "prod:rbac.authorization.k8s.io/ClusterRole:shop/x:y", "", "prod"},
		"copied from owner": {deployment, "prod:example.com/Shop:shop/a", "prod", ""},
		"copied elsewhere":  {deployment, "prod:apps/Deployment:pay/a", "", ""},
		"label":             {deployment, "", "prod", "prod"},
		"not a name":        {deployment, "a\nb:apps/Deployment:shop/a", "", ""},
		"nothing":           {deployment, "", "", ""},
	} {
		got := ""
		if app := MarkedBy(test.object, map[string]string{TrackingLabel: test.label}, map[string]string{TrackingAnnotation: test.annotation}); app != nil {
			got = app.String()
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
