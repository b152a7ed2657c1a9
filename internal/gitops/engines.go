package gitops

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Combine returns the Engine of a cluster that may run both. Either can be nil, and the result is if both are.
func Combine(argoCD, flux Engine) Engine {
	if argoCD == nil && flux == nil {
		return nil
	}
	return engines{argoCD, flux}
}

type engines struct{ argoCD, flux Engine }

func (e engines) of(ref v1alpha1.ApplicationReference) (Engine, error) {
	engine := e.argoCD
	if ref.Kind != "" {
		engine = e.flux
	}
	if engine == nil {
		return nil, fmt.Errorf("glassgate is not connected to the engine of the %s: %w", Title(ref), ErrForbidden)
	}
	return engine, nil
}

func (e engines) List(ctx context.Context, notBefore time.Time) (all []Application, err error) {
	for _, engine := range []Engine{e.argoCD, e.flux} {
		if engine == nil {
			continue
		}
		own, err := engine.List(ctx, notBefore)
		if err != nil || e.argoCD == nil || e.flux == nil {
			return own, err
		}
		all = append(all, own...)
	}
	return all, nil
}

func (e engines) Declared(ctx context.Context, ref v1alpha1.ApplicationReference) (*Snapshot, error) {
	engine, err := e.of(ref)
	if err != nil {
		return nil, err
	}
	return engine.Declared(ctx, ref)
}

func (e engines) Applied(ctx context.Context, ref v1alpha1.ApplicationReference, object v1alpha1.ObjectReference, before time.Time) (Declaration, error) {
	engine, err := e.of(ref)
	if err != nil {
		return Declaration{}, err
	}
	return engine.Applied(ctx, ref, object, before)
}

func (e engines) Preview(ctx context.Context, ref v1alpha1.ApplicationReference, revisions []string) ([]*unstructured.Unstructured, error) {
	engine, err := e.of(ref)
	if err != nil {
		return nil, err
	}
	return engine.Preview(ctx, ref, revisions)
}

// Generator is asked only of an Application of Argo CD's.
func (e engines) Generator(ctx context.Context, ref v1alpha1.ObjectReference) (map[string]any, error) {
	return e.argoCD.Generator(ctx, ref)
}

func (e engines) Unblock(ctx context.Context, ref v1alpha1.ApplicationReference, release *Release) (Progress, error) {
	engine, err := e.of(ref)
	if err != nil {
		return Progress{}, err
	}
	return engine.Unblock(ctx, ref, release)
}
