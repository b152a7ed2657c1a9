package argocd

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// Application is the part of an Argo CD Application that glassgate reads.
// Argo CD's own types cannot be imported without replace lines.
type Application struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
	// Operation is set from when a sync is asked for until it has ended, retries included.
	Operation *Operation `json:"operation,omitempty"`
	Status    Status     `json:"status"`
}

// Reference names the Application.
func (a *Application) Reference() v1alpha1.ApplicationReference {
	return v1alpha1.ApplicationReference{Namespace: a.Namespace, Name: a.Name}
}

// ShortReference names the Application as a tracking annotation does: without Argo CD's own namespace.
func (a *Application) ShortReference() v1alpha1.ApplicationReference {
	ref := a.Reference()
	if ref.Namespace == a.Status.ControllerNamespace {
		ref.Namespace = ""
	}
	return ref
}

// Spec is what an Application deploys, and where.
type Spec struct {
	Sourced `json:",inline"`

	Project     string      `json:"project"`
	Destination Destination `json:"destination"`
	SyncPolicy  SyncPolicy  `json:"syncPolicy"`
	// IgnoreDifferences are the fields that Git leaves to others.
	IgnoreDifferences []gitops.IgnoreRule `json:"ignoreDifferences,omitempty"`
	// SourceHydrator, if set, takes the place of the sources.
	SourceHydrator *Hydrator `json:"sourceHydrator,omitempty"`
}

// Sourced holds one source or several.
type Sourced struct {
	Source  *Source  `json:"source,omitempty"`
	Sources []Source `json:"sources,omitempty"`
}

// AllSources returns the sources in either form. As in Argo CD, several win over one.
func (s Sourced) AllSources() []Source {
	if len(s.Sources) == 0 && s.Source != nil {
		return []Source{*s.Source}
	}
	return s.Sources
}

// Source is a place that manifests come from. The tools' options stay as Argo
// CD gave them, so that two sources are equal only if all of their options are.
type Source struct {
	RepoURL        string         `json:"repoURL"`
	Path           string         `json:"path,omitempty"`
	Chart          string         `json:"chart,omitempty"`
	TargetRevision string         `json:"targetRevision,omitempty"`
	Ref            string         `json:"ref,omitempty"`
	Helm           map[string]any `json:"helm,omitempty"`
	Kustomize      map[string]any `json:"kustomize,omitempty"`
	Directory      map[string]any `json:"directory,omitempty"`
	Plugin         map[string]any `json:"plugin,omitempty"`
}

// Revised holds the revision of one source or of several.
type Revised struct {
	Revision  string   `json:"revision,omitempty"`
	Revisions []string `json:"revisions,omitempty"`
}

// AllRevisions returns the revisions in the order of the sources.
func (r Revised) AllRevisions() []string {
	if len(r.Revisions) == 0 && r.Revision != "" {
		return []string{r.Revision}
	}
	return r.Revisions
}

// Destination is a cluster, by server URL or by name, and a default namespace.
type Destination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Is tells whether the destination is the cluster that has one of the given server URLs or names.
func (d Destination) Is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		name = canonicalCluster(strings.TrimSpace(name))
		return name != "" && (name == canonicalCluster(d.Server) || name == canonicalCluster(d.Name))
	})
}

// canonicalCluster gives one spelling to a destination's server URL or name.
func canonicalCluster(name string) string {
	if name == gitops.OwnClusterName {
		return gitops.OwnClusterServer
	}
	return strings.TrimRight(name, "/")
}

// SyncPolicy says when and how an Application syncs.
type SyncPolicy struct {
	Automated   *Automated `json:"automated,omitempty"`
	SyncOptions []string   `json:"syncOptions,omitempty"`
}

// IsAutomated tells whether Argo CD syncs the Application by itself.
func (p SyncPolicy) IsAutomated() bool {
	return p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// Automated holds the options of automated syncs.
type Automated struct {
	Enabled  *bool `json:"enabled,omitempty"`
	Prune    bool  `json:"prune,omitempty"`
	SelfHeal bool  `json:"selfHeal,omitempty"`
}

// Operation is a request to sync.
type Operation struct {
	Sync        SyncOperation `json:"sync"`
	InitiatedBy Initiator     `json:"initiatedBy"`
}

// Initiator is who started a sync.
type Initiator struct {
	Username  string `json:"username,omitempty"`
	Automated bool   `json:"automated,omitempty"`
}

// SyncOperation holds the options of one sync.
type SyncOperation struct {
	Revised `json:",inline"`

	Prune       bool     `json:"prune,omitempty"`
	DryRun      bool     `json:"dryRun,omitempty"`
	SyncOptions []string `json:"syncOptions,omitempty"`
	// Resources limit the sync to some objects, as self-heal does.
	Resources []Resource `json:"resources,omitempty"`
	// Manifests are those of a local sync.
	Manifests    []string     `json:"manifests,omitempty"`
	SyncStrategy SyncStrategy `json:"syncStrategy,omitzero"`
}

// SyncStrategy is read for a sync with hooks only, which is the default.
type SyncStrategy struct {
	Hook struct {
		Force bool `json:"force,omitempty"`
	} `json:"hook,omitzero"`
}

// Status is what Argo CD knows of an Application.
type Status struct {
	// Sync compares the cluster with the head of the tracked branch.
	Sync           SyncStatus      `json:"sync"`
	OperationState *OperationState `json:"operationState,omitempty"`
	Resources      []Resource      `json:"resources,omitempty"`
	Conditions     []Condition     `json:"conditions,omitempty"`
	SourceType     string          `json:"sourceType,omitempty"`
	SourceTypes    []string        `json:"sourceTypes,omitempty"`
	// History has the full syncs that succeeded, oldest first.
	History        []PastSync     `json:"history,omitempty"`
	SourceHydrator HydratorStatus `json:"sourceHydrator,omitzero"`
	// ControllerNamespace is Argo CD's own namespace.
	ControllerNamespace string `json:"controllerNamespace,omitempty"`
}

// PastSync is an entry of an Application's history.
type PastSync struct {
	Sourced `json:",inline"`
	Revised `json:",inline"`

	DeployStartedAt metav1.Time `json:"deployStartedAt,omitzero"`
	DeployedAt      metav1.Time `json:"deployedAt,omitzero"`
}

// SyncStatus is Synced, OutOfSync or Unknown, at some revisions.
type SyncStatus struct {
	Revised `json:",inline"`

	Status string `json:"status"`
}

// Condition is a problem that Argo CD has with an Application.
type Condition struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// OperationState is the running sync, or else the last one.
type OperationState struct {
	Operation  Operation    `json:"operation"`
	Phase      string       `json:"phase"`
	Message    string       `json:"message,omitempty"`
	RetryCount int          `json:"retryCount,omitempty"`
	StartedAt  metav1.Time  `json:"startedAt"`
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
	SyncResult *SyncResult  `json:"syncResult,omitempty"`
}

// SyncResult is what a sync applies, and how far it has come.
type SyncResult struct {
	Sourced `json:",inline"`
	Revised `json:",inline"`

	Resources []Resource `json:"resources,omitempty"`
}

// Resource is one object of an Application, or of a sync.
type Resource struct {
	Group     string `json:"group,omitempty"`
	Version   string `json:"version,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Status    string `json:"status,omitempty"`
	// RequiresPruning and Hook are set in an Application's status only. A hook that has run has both.
	RequiresPruning bool `json:"requiresPruning,omitempty"`
	Hook            bool `json:"hook,omitempty"`
	// Message, HookType and HookPhase are set in a sync's result only.
	Message   string `json:"message,omitempty"`
	HookType  string `json:"hookType,omitempty"`
	HookPhase string `json:"hookPhase,omitempty"`
}

func (r Resource) object() v1alpha1.ObjectReference {
	return v1alpha1.ObjectReference{APIGroup: r.Group, Version: r.Version, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

func (r Resource) is(object v1alpha1.ObjectReference) bool {
	return gitops.SameObject(r.object(), object)
}
