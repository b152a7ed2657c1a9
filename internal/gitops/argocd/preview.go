package argocd

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Preview implements gitops.Engine.
func (e *Engine) Preview(ctx context.Context, ref v1alpha1.ApplicationReference, revisions []string) ([]*unstructured.Unstructured, error) {
	application, err := e.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return e.client.render(ctx, application, revisions, true)
}

// Generator implements gitops.Engine. The token needs `applicationsets, get`.
func (e *Engine) Generator(ctx context.Context, ref v1alpha1.ObjectReference) (map[string]any, error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	var set struct{ Spec map[string]any }
	query := url.Values{"appsetNamespace": {ref.Namespace}}
	if err := e.client.call(ctx, http.MethodGet, []string{"applicationsets", ref.Name}, query, nil, &set); err != nil {
		return nil, fmt.Errorf("reading the ApplicationSet %s: %w", ref.Name, err)
	}
	return set.Spec, nil
}
