// Package sync works out what a sync of an Argo CD Application will do:
// which manifests it applies and how, what it prunes, who started it, and
// which debts it pays. Where that is not certain, it returns an error.
package sync

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/policies"
)

// Plan is what one sync will do.
type Plan struct {
	// Manifests are those that it applies, less the gate's own hooks.
	// Sync.Namespace is the namespace of any that names none.
	Manifests []*unstructured.Unstructured
	// Apply holds the options of the whole sync.
	Apply policies.Apply
	// Pruned are the live objects that it deletes.
	Pruned []policies.Reference
	// Sync describes it to the rules.
	Sync policies.Sync

	application *argocd.Application
	declared    declared
	live        []metav1.PartialObjectMetadata
}

// facts are all that Argo CD has to say about one sync.
type facts struct {
	application *argocd.Application
	operation   argocd.Operation
	revisions   []string
	rendered    []*unstructured.Unstructured
	live        []metav1.PartialObjectMetadata
	closedBy    []argocd.Window
}

func newPlan(f facts) *Plan {
	spec, sync := f.application.Spec, f.operation.Sync
	plan := &Plan{
		application: f.application,
		live:        f.live,
		Apply: policies.Apply{
			ServerSide:       slices.Contains(sync.SyncOptions, "ServerSideApply=true"),
			Replace:          slices.Contains(sync.SyncOptions, "Replace=true"),
			Force:            sync.SyncStrategy.Hook.Force,
			SkipValidation:   slices.Contains(sync.SyncOptions, "Validate=false"),
			AllowMissingKind: slices.Contains(sync.SyncOptions, "SkipDryRunOnMissingResource=true"),
		},
		Sync: policies.Sync{
			Application: f.application.ShortReference().String(),
			Labels:      f.application.Labels,
			Project:     spec.Project,
			Namespace:   spec.Destination.Namespace,
			Revisions:   f.revisions,
			Local:       len(sync.Manifests) > 0,
			Automated:   f.operation.InitiatedBy.Automated,
			StartedBy:   f.operation.InitiatedBy.Username,
			SelfHeal:    spec.SyncPolicy.IsAutomated() && spec.SyncPolicy.Automated.SelfHeal,
		},
	}
	if plan.Sync.Labels == nil {
		plan.Sync.Labels = map[string]string{}
	}
	for _, window := range f.closedBy {
		plan.Sync.OverriddenWindows = append(plan.Sync.OverriddenWindows, policies.Window(window))
	}
	plan.declared = declare(f.rendered, spec.Destination.Namespace)
	plan.Manifests = slices.DeleteFunc(slices.Clone(f.rendered), func(manifest *unstructured.Unstructured) bool {
		return IsGateHook(manifest) || !isApplied(manifest) || plan.declared.isOverridden(manifest)
	})
	plan.findPruned(sync.Prune)
	return plan
}

func (p *Plan) findPruned(prune bool) {
	orphans := map[policies.Reference]bool{}
	for _, resource := range p.application.Status.Resources {
		orphans[policies.Reference{Group: resource.Group, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name}] = resource.RequiresPruning
	}
	for i := range p.live {
		object := &p.live[i]
		ref := referenceOf(object)
		// Argo CD's own verdict is about the head of the branch, which need not be what is synced.
		owned := orphans[ref] || p.tracks(object)
		declared := p.declared.find(ref) != nil
		if object.DeletionTimestamp != nil || !owned && !declared {
			continue
		}
		p.Sync.LiveObjects++
		options := values(object.Annotations[annotationSyncOptions])
		if declared || !prune || slices.Contains(options, "Prune=false") {
			continue
		}
		p.Pruned = append(p.Pruned, ref)
		if slices.Contains(options, "Prune=confirm") {
			p.Sync.PrunedOnConfirmation = append(p.Sync.PrunedOnConfirmation, ref)
		}
	}
	slices.SortFunc(p.Pruned, compareReferences)
	slices.SortFunc(p.Sync.PrunedOnConfirmation, compareReferences)
}

func (p *Plan) tracks(object *metav1.PartialObjectMetadata) bool {
	ref := referenceOf(object)
	owner := gitops.MarkedBy(
		v1alpha1.ObjectReference{APIGroup: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}, object.Labels, object.Annotations)
	return owner != nil && names(*owner, p.application)
}

// names tells whether ref, with or without Argo CD's own namespace, is the Application.
func names(ref v1alpha1.ApplicationReference, application *argocd.Application) bool {
	// A sync can start before the first comparison, which is what tells Argo CD's namespace.
	if ref.Namespace == "" && application.Status.ControllerNamespace == "" {
		return ref.Name == application.Name
	}
	return ref == application.Reference() || ref == application.ShortReference()
}

func referenceOf(object *metav1.PartialObjectMetadata) policies.Reference {
	return policies.Reference{Group: object.GroupVersionKind().Group, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

func compareReferences(a, b policies.Reference) int {
	return cmp.Or(cmp.Compare(a.ID(), b.ID()), cmp.Compare(a.Group, b.Group))
}
