package gitops

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Application is what an engine deploys as one.
//
// It is plain data, so that two readings of one that has not changed are deeply equal.
type Application struct {
	// Ref has no namespace if that is Home, as in a tracking annotation.
	Ref v1alpha1.ApplicationReference
	UID types.UID
	// Object is the Application as a Kubernetes object, and Generator the one that made it from a template, if any did.
	Object    v1alpha1.ObjectReference
	Generator *v1alpha1.ObjectReference
	// Home is the engine's own namespace. It is empty until the engine has looked at the Application.
	Home   string
	Labels map[string]string
	// Project is the group of Applications that it belongs to.
	Project string
	// Cluster is the destination as the Application names it. ClusterKey is the same for all spellings of that name.
	Cluster, ClusterKey string
	// Here is set if the destination is known to be this cluster.
	Here bool
	// Namespace is for the manifests that name none.
	Namespace string
	Sources   []Source
	// SelfHeal is set if the engine undoes drift by itself.
	SelfHeal bool
	// Inventory has the objects that the engine counts as the Application's.
	Inventory []Member
	// Ignored are the fields that the Application does not compare with Git.
	Ignored []IgnoreRule
	// SyncsRespectIgnored is set if a sync leaves those fields alone, even where Git declares them.
	SyncsRespectIgnored bool
}

// Source is a folder in Git, or a chart, that an Application's manifests come from.
type Source struct {
	RepoURL, Path, Chart string
	// At leads to the source in the Application's manifest, by keys and positions.
	At []any
	// TargetRevision is the branch, tag, commit or chart version that is tracked.
	TargetRevision string
	// Ref is the name under which it lends its files to the other sources.
	Ref string
	// Renders is false for a source that only lends its files.
	Renders bool
	// Borrows has the positions of the sources that it takes files from.
	Borrows []int
	// Options say how to render it, in the JSON of write-back's render.Options.
	Options []byte
	// Flux is set for one of Flux's, which has its options there.
	Flux *FluxSource
	// Plugin is set if a tool renders it that glassgate does not have.
	Plugin bool
	// Variables are those that the options can use, and that are the same at every revision.
	Variables map[string]string
	// RevisionVariables hold the revision. Each has the most characters that it takes of it.
	RevisionVariables map[string]int
}

// FluxSource is what Flux renders a source with.
type FluxSource struct {
	Kind string
	// Spec is that of the Kustomization or the HelmRelease, in its Namespace.
	Spec      map[string]any
	Namespace string
	// Unsupported says why its files cannot be had from Git or a chart repository, if they cannot.
	Unsupported string
}

// Env returns the variables that the options can use at a revision.
func (s Source) Env(revision string) map[string]string {
	env := map[string]string{}
	maps.Copy(env, s.Variables)
	for name, longest := range s.RevisionVariables {
		env[name] = revision[:min(len(revision), longest)]
	}
	return env
}

// Head is an Application with the manifests that it tracks, for a comparison with the cluster.
type Head struct {
	Application

	// Rendered are all of the manifests, with hooks, and with no namespace filled in.
	Rendered []*unstructured.Unstructured
	// Committed is the time of the latest source's commit, or nil if a source has none.
	Committed *time.Time
}

// Member is one object of an inventory.
type Member struct {
	Object v1alpha1.ObjectReference
	// Dropped is set if the object is live, and the head no longer declares it.
	Dropped bool
	// InSync is set if the engine sees no difference from the head.
	InSync bool
	// Hook is set for an object that comes and goes with syncs.
	Hook bool
}

// Is tells whether a reference, with or without the engine's own namespace, names the Application.
func (a *Application) Is(ref v1alpha1.ApplicationReference) bool {
	if ref.Kind != "" || a.Ref.Kind != "" {
		return ref == a.Ref
	}
	// A sync can start before the engine has said which namespace is its own.
	if ref.Namespace == "" && a.Home == "" {
		return ref.Name == a.Ref.Name
	}
	return ref.Name == a.Ref.Name && cmp.Or(ref.Namespace, a.Home) == cmp.Or(a.Ref.Namespace, a.Home)
}

// ParseApplication reads NAME, NAMESPACE/NAME, the NAMESPACE_NAME of $ARGOCD_APP_NAME, or Flux's KIND/NAMESPACE/NAME.
func ParseApplication(text string) (v1alpha1.ApplicationReference, error) {
	for kind := range FluxResources {
		if parts := strings.Split(text, "/"); len(parts) == 3 && strings.EqualFold(parts[0], kind) && isName(parts[1]) && isName(parts[2]) {
			return v1alpha1.ApplicationReference{Kind: kind, Namespace: parts[1], Name: parts[2]}, nil
		}
	}
	namespace, name, qualified := strings.Cut(strings.Replace(text, "_", "/", 1), "/")
	if !qualified {
		namespace, name = "", text
	}
	if !isName(name) || qualified && !isName(namespace) {
		return v1alpha1.ApplicationReference{}, fmt.Errorf("%q does not name an Application: write NAME or NAMESPACE/NAME, or for Flux KIND/NAMESPACE/NAME", text)
	}
	return v1alpha1.ApplicationReference{Namespace: namespace, Name: name}, nil
}
