package migrate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	workers = 8
	// mostFailures ends a run in which, most likely, every write would fail alike.
	mostFailures = 100
)

// Result is what a run did.
type Result struct {
	// Rewritten is how many objects are known to be stored at the storage version.
	Rewritten int
	// Failures has an error for each object that could not be rewritten.
	Failures []error
	// Untraced counts the objects by the fields whose owner could not be kept.
	Untraced Tally
	// Writers counts the objects by the managers that have written at another version since.
	Writers Tally
}

// Run carries out a plan. Its result is good also beside an error.
func (m *Migration) Run(ctx context.Context, plan *Plan) (*Result, error) {
	result := &Result{Untraced: Tally{}, Writers: Tally{}}
	if len(plan.Lost) > 0 {
		return result, Refusal("a rewrite would lose data")
	}
	if err := m.checkRights(ctx, plan); err != nil {
		return result, err
	}
	if err := m.settle(ctx); err != nil {
		return result, err
	}
	if err := m.rewriteAll(ctx, plan, result); err != nil {
		return result, err
	}
	if len(result.Failures) > 0 {
		return result, Refusal("some objects could not be rewritten, so status.storedVersions was left as it is: mend them, and run this again")
	}
	err := m.each(ctx, m.storage, func(object *unstructured.Unstructured) error {
		result.Writers.add(object, m.staleManagers(object)...)
		return nil
	})
	if err != nil {
		return result, err
	}
	return result, m.trim(ctx)
}

func (m *Migration) rewriteAll(ctx context.Context, plan *Plan, result *Result) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	var mutex sync.Mutex
	listed := m.each(ctx, m.storage, func(object *unstructured.Unstructured) error {
		group.Go(func() error {
			untraced, err := m.rewrite(ctx, object)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			mutex.Lock()
			defer mutex.Unlock()
			result.Untraced.add(object, untraced...)
			switch {
			case err == nil:
				result.Rewritten++
			case errors.As(err, new(Refusal)):
				return err
			default:
				result.Failures = append(result.Failures, fmt.Errorf("%s: %w", nameOf(object), err))
			}
			m.options.Progress("rewriting", result.Rewritten, plan.Objects)
			if len(result.Failures) >= mostFailures {
				return Refusal(fmt.Sprintf("stopped after %d objects could not be rewritten", mostFailures))
			}
			return nil
		})
		return ctx.Err()
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return listed
}

// checkRights finds a missing right before the work, not after it.
func (m *Migration) checkRights(ctx context.Context, plan *Plan) error {
	if plan.Objects > 0 {
		if err := m.mayPatch(ctx, m.resource(m.storage), "", ""); err != nil {
			return err
		}
	}
	if len(m.oldStored()) > 0 {
		return m.mayPatch(ctx, crds, "status", m.crd.Name)
	}
	return nil
}

func (m *Migration) mayPatch(ctx context.Context, resource schema.GroupVersionResource, subresource, name string) error {
	review := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"resourceAttributes": map[string]any{
		"verb": "patch", "group": resource.Group, "resource": resource.Resource, "subresource": subresource, "name": name,
	}}}}
	review.SetGroupVersionKind(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"))
	review, err := m.client.Resource(authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews")).Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("asking what you may do: %w", err)
	}
	if allowed, _, _ := unstructured.NestedBool(review.Object, "status", "allowed"); allowed {
		return nil
	}
	if subresource != "" {
		resource.Resource += "/" + subresource
	}
	return fmt.Errorf("nothing was changed, because you lack this right in a ClusterRole: {apiGroups: [%s], resources: [%s], verbs: [patch]}", resource.Group, resource.Resource)
}
