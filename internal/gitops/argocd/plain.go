package argocd

import (
	"cmp"
	"encoding/json"
	"math"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// plain is the Application as seen from the cluster that has the given names.
func (a *Application) plain(cluster []string) gitops.Application {
	destination := a.Spec.Destination
	plain := gitops.Application{
		Ref:                 a.ShortReference(),
		UID:                 a.UID,
		Object:              a.sibling("Application", a.Name),
		Home:                a.Status.ControllerNamespace,
		Labels:              a.Labels,
		Project:             a.Spec.Project,
		ClusterKey:          canonicalCluster(cmp.Or(destination.Server, destination.Name)),
		Cluster:             cmp.Or(destination.Server, destination.Name),
		Here:                destination.Is(cluster...),
		Namespace:           destination.Namespace,
		SelfHeal:            a.Spec.SyncPolicy.IsAutomated() && a.Spec.SyncPolicy.Automated.SelfHeal,
		Ignored:             a.Spec.IgnoreDifferences,
		SyncsRespectIgnored: slices.Contains(a.Spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true"),
	}
	for _, resource := range a.Status.Resources {
		plain.Inventory = append(plain.Inventory, gitops.Member{
			Object: resource.object(), Dropped: resource.RequiresPruning, InSync: resource.Status == "Synced", Hook: resource.Hook,
		})
	}
	if owner := metav1.GetControllerOfNoCopy(a); owner != nil && owner.Kind == "ApplicationSet" {
		plain.Generator = new(a.sibling(owner.Kind, owner.Name))
	}
	for position := range a.rendered() {
		plain.Sources = append(plain.Sources, a.plainSource(position))
	}
	return plain
}

// sibling names an object of Argo CD's in the Application's namespace.
func (a *Application) sibling(kind, name string) v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: "argoproj.io", Version: "v1alpha1", Kind: kind, Namespace: a.Namespace, Name: name}
}

func plainAll(applications []Application, cluster []string) []gitops.Application {
	all := make([]gitops.Application, len(applications))
	for i := range applications {
		all[i] = applications[i].plain(cluster)
	}
	return all
}

func (a *Application) plainSource(position int) gitops.Source {
	sources := a.rendered()
	s := sources[position]
	options, _ := json.Marshal(s) // It came from JSON.
	// Argo CD can also pick a plugin unasked.
	types := append(slices.Clone(a.Status.SourceTypes), a.Status.SourceType)
	isA := func(tool string) bool { return position < len(types) && types[position] == tool }
	repository, chart := s.RepoURL, s.Chart
	// With this scheme, the address is the whole name of the chart.
	if strings.HasPrefix(repository, "oci://") && (isA("Helm") || s.Helm != nil || chart != "") {
		repository, chart = path.Split(strings.TrimRight(repository, "/"))
	}
	return gitops.Source{
		RepoURL: repository, Path: s.Path, Chart: chart, TargetRevision: s.TargetRevision, Ref: s.Ref,
		At:      a.sourceAt(position),
		Renders: s.Ref == "" || s.Path != "" || s.Chart != "",
		Borrows: s.borrows(sources),
		Options: options,
		Plugin:  s.Plugin != nil || isA("Plugin"),

		Variables:         a.variables(s),
		RevisionVariables: map[string]int{"ARGOCD_APP_REVISION": math.MaxInt, "ARGOCD_APP_REVISION_SHORT": 7, "ARGOCD_APP_REVISION_SHORT_8": 8},
	}
}

func (a *Application) sourceAt(position int) []any {
	switch {
	case a.Spec.SourceHydrator != nil:
		return []any{"spec", "sourceHydrator", "drySource"}
	case len(a.Spec.Sources) > 0:
		return []any{"spec", "sources", position}
	}
	return []any{"spec", "source"}
}

// borrows returns the positions of the sources that a chart takes files from, as in $values/prod.yaml.
func (s Source) borrows(all []Source) (positions []int) {
	options, _ := json.Marshal(s.Helm) // It came from JSON.
	for i, other := range all {
		if other.Ref != "" && strings.Contains(string(options), `"$`+other.Ref+"/") {
			positions = append(positions, i)
		}
	}
	return positions
}

// variables are those that Argo CD sets while it renders a source.
func (a *Application) variables(s Source) map[string]string {
	name, namespace, project := a.Name, a.Spec.Destination.Namespace, a.Spec.Project
	if home := a.Status.ControllerNamespace; home != "" && home != a.Namespace {
		name = a.Namespace + "_" + name
	}
	return map[string]string{
		"ARGOCD_APP_NAME":                   name,
		"ARGOCD_APP_NAMESPACE":              namespace,
		"ARGOCD_APP_PROJECT_NAME":           project,
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}
