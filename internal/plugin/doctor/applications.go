package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

// renders is how many Applications Argo CD is asked for at once. It answers most from its cache.
const renders = 4

// destinations are the namespaces that an Application deploys to, less those that nobody should guard.
func (d *Doctor) destinations(application *argocd.Application) []string {
	namespaces := []string{application.Spec.Destination.Namespace}
	for _, resource := range application.Status.Resources {
		if !resource.Hook {
			namespaces = append(namespaces, resource.Namespace)
		}
	}
	// Guarding Argo CD's own namespace is a choice, and its Applications there have no gate.
	spared := slices.Concat(d.neverManaged(), d.Unguarded, []string{"", application.Status.ControllerNamespace})
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(namespace string) bool { return slices.Contains(spared, namespace) })
}

func (d *Doctor) checkDestinations(ctx context.Context) ([]Finding, error) {
	if d.argo.api == nil {
		return nil, nil
	}
	modes, err := d.modes(ctx)
	if err != nil {
		return nil, err
	}
	unmanaged := map[string]bool{}
	for i := range d.argo.applications {
		for _, namespace := range d.destinations(&d.argo.applications[i]) {
			// One that does not exist yet has nothing to guard.
			if mode, exists := modes[namespace]; exists && !isManaged(mode) {
				unmanaged[namespace] = true
			}
		}
	}
	if len(unmanaged) == 0 {
		return only(found(OK, "Every namespace that Argo CD deploys to is managed."))
	}
	names := slices.Sorted(maps.Keys(unmanaged))
	label := slices.Concat([]string{"label", "--overwrite", "namespace"}, names, []string{v1alpha1.LabelMode + "=" + v1alpha1.ModeWarn})
	return only(found(Broken, "Argo CD deploys to namespaces that are not managed: %s.", some(names)).
		fix("Label them in Git, or: %s\nFor one that is meant to stay so, pass --unguarded NAMESPACE.", d.command(label...)))
}

func (d *Doctor) checkHooks(ctx context.Context) ([]Finding, error) {
	if d.argo.api == nil {
		return nil, nil
	}
	applications := slices.DeleteFunc(slices.Clone(d.argo.applications), func(application argocd.Application) bool {
		return len(d.destinations(&application)) == 0
	})
	gated, errs := make([]bool, len(applications)), make([]error, len(applications))
	var group errgroup.Group
	group.SetLimit(renders)
	for i := range applications {
		group.Go(func() error {
			manifests, err := d.argo.api.Manifests(ctx, &applications[i], nil)
			gated[i], errs[i] = slices.ContainsFunc(manifests, isGate), err
			return nil
		})
	}
	_ = group.Wait()

	var ungated, unread []string
	for i := range applications {
		switch name := applications[i].Reference().String(); {
		case errs[i] != nil:
			unread = append(unread, name)
		case !gated[i]:
			ungated = append(ungated, name)
		}
	}
	var problems []Finding
	if ungated != nil {
		problems = append(problems, found(Broken, "These Applications sync with no gate, even when a debt is overdue: %s.", some(ungated)).
			fix("Add the hook with kubectl glassgate adopt (docs/adopt.md), or pass --unguarded NAMESPACE."))
	}
	if unread != nil {
		problems = append(problems, found(Unknown, "Argo CD did not render %s. The first error: %v", some(unread), cmp.Or(errs...)))
	}
	return unless(problems, "Every Application has the gate as a PreSync hook.")
}

// isGate tells a PreSync Job or Pod that runs the gate, whatever it and its image are called.
func isGate(object *unstructured.Unstructured) bool {
	if !gitops.RunsIn(object, "PreSync") {
		return false
	}
	for _, path := range [][]string{{"spec", "containers"}, {"spec", "template", "spec", "containers"}} {
		containers, _, _ := unstructured.NestedSlice(object.Object, path...)
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			if line := fmt.Sprint(fields["image"], fields["command"], fields["args"]); strings.Contains(line, "glassgate-compat") && strings.Contains(line, "presync") {
				return true
			}
		}
	}
	return false
}
