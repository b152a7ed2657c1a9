// Package sync works out what a sync of an Application will do: which manifests
// it applies and how, what it prunes, who started it, and which debts it pays.
package sync

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/policies"
)

// labelGateHook marks what manifests/hook/job renders.
const labelGateHook = "glassgate.dev/hook"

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

	application *gitops.Application
	declared    gitops.Manifests
	live        []metav1.PartialObjectMetadata
	// owned has the live objects that are the Application's.
	owned map[policies.Reference]bool
}

// NewPlan does no I/O.
func NewPlan(sync *gitops.Sync) *Plan {
	plan := &Plan{
		application: &sync.Application,
		declared:    gitops.NewManifests(sync.Rendered, sync.Namespace),
		live:        sync.Live,
		owned:       map[policies.Reference]bool{},
		Apply: policies.Apply{
			ServerSide:       slices.Contains(sync.Options, "ServerSideApply=true"),
			Replace:          slices.Contains(sync.Options, "Replace=true"),
			Force:            sync.Force,
			SkipValidation:   slices.Contains(sync.Options, "Validate=false"),
			AllowMissingKind: slices.Contains(sync.Options, "SkipDryRunOnMissingResource=true"),
			Manager:          sync.Manager,
		},
		Sync: policies.Sync{
			Application: sync.Ref.String(),
			Labels:      sync.Labels,
			Project:     sync.Project,
			Namespace:   sync.Namespace,
			Revisions:   sync.Revisions,
			Local:       sync.Local,
			Edited:      sync.Edited,
			Automated:   sync.Automated,
			StartedBy:   sync.StartedBy,
			SelfHeal:    sync.SelfHeal,
		},
	}
	if plan.Sync.Labels == nil {
		plan.Sync.Labels = map[string]string{}
	}
	for _, window := range sync.ClosedBy {
		plan.Sync.OverriddenWindows = append(plan.Sync.OverriddenWindows, policies.Window(window))
	}
	plan.Manifests = slices.DeleteFunc(slices.Clone(sync.Rendered), func(manifest *unstructured.Unstructured) bool {
		return IsGateHook(manifest) || !gitops.IsPartOfSync(manifest) || plan.declared.IsOverridden(manifest)
	})
	plan.findPruned(sync)
	return plan
}

// IsGateHook tells the gate's own hooks from an Application's manifests.
func IsGateHook(manifest *unstructured.Unstructured) bool {
	return manifest.GetLabels()[labelGateHook] != "" && gitops.IsHook(manifest) &&
		slices.Contains([]string{"Job", "Pod", "ConfigMap"}, manifest.GetKind())
}

func (p *Plan) findPruned(sync *gitops.Sync) {
	for i := range p.live {
		live := &p.live[i]
		object := v1alpha1.ObjectReference{APIGroup: live.GroupVersionKind().Group, Kind: live.Kind, Namespace: live.Namespace, Name: live.Name}
		ref := referenceTo(object)
		p.owned[ref] = p.application.Owns(object, live)
		declared := p.declared.Find(object) != nil
		if live.DeletionTimestamp != nil || !p.owned[ref] && !declared {
			continue
		}
		p.Sync.LiveObjects++
		option := gitops.PruneOption(live, sync.Options)
		if declared || !sync.Prune || option == "false" {
			continue
		}
		p.Pruned = append(p.Pruned, ref)
		if option == "confirm" {
			p.Sync.PrunedOnConfirmation = append(p.Sync.PrunedOnConfirmation, ref)
		}
	}
	slices.SortFunc(p.Pruned, compareReferences)
	slices.SortFunc(p.Sync.PrunedOnConfirmation, compareReferences)
}

func referenceTo(object v1alpha1.ObjectReference) policies.Reference {
	return policies.Reference{Group: object.APIGroup, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

func compareReferences(a, b policies.Reference) int {
	return cmp.Or(cmp.Compare(a.ID(), b.ID()), cmp.Compare(a.Group, b.Group))
}
