package flux

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// ReferenceOf names a Kustomization or a HelmRelease.
func ReferenceOf(o gitops.FluxOwner) v1alpha1.ApplicationReference {
	return v1alpha1.ApplicationReference{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// applicationOf leaves out the sources, which are other objects.
func applicationOf(o gitops.FluxOwner) gitops.Application {
	gvk := o.GroupVersionKind()
	application := gitops.Application{
		Ref: ReferenceOf(o), UID: o.GetUID(), Labels: o.GetLabels(),
		Object:    v1alpha1.ObjectReference{APIGroup: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Namespace: o.GetNamespace(), Name: o.GetName()},
		Here:      !o.Has("spec", "kubeConfig"),
		Namespace: o.Text("spec", "targetNamespace"),
		SelfHeal:  gvk.Kind == gitops.KindKustomization || o.Text("spec", "driftDetection", "mode") == "enabled",
		Inventory: InventoryOf(o),
	}
	if !application.Here {
		application.Cluster = "the cluster of its kubeConfig"
	}
	var namespaces []string
	for _, member := range application.Inventory {
		if namespace := member.Object.Namespace; namespace != "" && !slices.Contains(namespaces, namespace) {
			namespaces = append(namespaces, namespace)
		}
	}
	switch {
	case gvk.Kind == gitops.KindHelmRelease:
		application.Namespace = cmp.Or(application.Namespace, o.GetNamespace())
	case len(namespaces) == 1:
		application.Namespace = namespaces[0]
	}
	return application
}

// InventoryOf reads ids of the form NAMESPACE_NAME_GROUP_KIND. A colon in a name is written as two underscores.
func InventoryOf(o gitops.FluxOwner) (members []gitops.Member) {
	entries, _, _ := unstructured.NestedSlice(o.Object, "status", "inventory", "entries")
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		id, _ := entry["id"].(string)
		version, _ := entry["v"].(string)
		parts := strings.Split(id, "_")
		if last := len(parts) - 1; last >= 3 {
			name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
			members = append(members, gitops.Member{Object: v1alpha1.ObjectReference{
				Namespace: parts[0], Name: name, APIGroup: parts[last-1], Kind: parts[last], Version: version,
			}})
		}
	}
	return members
}

// revisionOf is the commit of main@sha1:HEX. A digest stays whole, unless its artifact names its commit.
func revisionOf(o gitops.FluxOwner) string {
	revision := o.Text("status", "lastAttemptedRevision")
	if revision == o.Text("status", "lastAppliedRevision") {
		revision = cmp.Or(o.Text("status", "lastAppliedOriginRevision"), revision)
	}
	if _, commit, isCommit := strings.Cut(revision, "sha1:"); isCommit {
		return commit
	}
	return revision
}

func snapshotOf(o gitops.FluxOwner, revision string) *gitops.Snapshot {
	snapshot := &gitops.Snapshot{Application: applicationOf(o), Revision: revision, Opaque: true}
	var names []*unstructured.Unstructured
	for _, member := range snapshot.Inventory {
		named := &unstructured.Unstructured{}
		named.SetGroupVersionKind(member.Object.GroupVersionKind())
		named.SetNamespace(member.Object.Namespace)
		named.SetName(member.Object.Name)
		names = append(names, named)
	}
	snapshot.Manifests = gitops.NewManifests(names, "")
	// A run that fails leaves the inventory as it was.
	applied := o.Text("status", "lastAppliedRevision") == o.Text("status", "lastAttemptedRevision") && o.Condition("Ready")["status"] != "False"
	if o.GetKind() == gitops.KindHelmRelease {
		applied = o.IsTrue("Released")
		// Only a rollback brings back older values. kustomize-controller applies nothing but the latest.
		snapshot.OlderMayLand = o.Hazard() != "" && !o.IsTrue("Ready")
	}
	snapshot.Partial = !applied || !o.Has("status", "inventory")
	return snapshot
}
