package argocd

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
)

// plain is the Application as seen from the cluster that has the given names.
func (a *Application) plain(cluster []string) gitops.Application {
	destination := a.Spec.Destination
	plain := gitops.Application{
		Ref:                 a.ShortReference(),
		UID:                 a.UID,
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
	for position := range a.Spec.AllSources() {
		plain.Sources = append(plain.Sources, a.plainSource(position))
	}
	return plain
}

func plainAll(applications []Application, cluster []string) []gitops.Application {
	all := make([]gitops.Application, len(applications))
	for i := range applications {
		all[i] = applications[i].plain(cluster)
	}
	return all
}

func (a *Application) plainSource(position int) gitops.Source {
	sources := a.Spec.AllSources()
	s := sources[position]
	options, _ := json.Marshal(s) // It came from JSON.
	// Argo CD can also pick a plugin unasked.
	types := append(slices.Clone(a.Status.SourceTypes), a.Status.SourceType)
	pickedPlugin := position < len(types) && types[position] == "Plugin"
	return gitops.Source{
		RepoURL: s.RepoURL, Path: s.Path, Chart: s.Chart, TargetRevision: s.TargetRevision, Ref: s.Ref,
		Renders: s.Ref == "" || s.Path != "" || s.Chart != "",
		Borrows: s.borrows(sources),
		Options: options,
		Plugin:  s.Plugin != nil || pickedPlugin,

		Variables:         a.variables(s),
		RevisionVariables: map[string]int{"ARGOCD_APP_REVISION": math.MaxInt, "ARGOCD_APP_REVISION_SHORT": 7, "ARGOCD_APP_REVISION_SHORT_8": 8},
	}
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
