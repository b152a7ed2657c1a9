// Package receipt lets the gate tell the CRD guard that it has passed a change
// to a CRD, together with the rest of the sync that the guard cannot see.
//
// Receipts are the keys of one ConfigMap, which the chart makes when the guard
// is on. So a writer needs a right to that one object only, and nothing piles up.
package receipt

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	// ConfigMap holds the receipts, by the CRD's name, in glassgate's namespace.
	ConfigMap = "glassgate-receipts"
	// Lifetime leaves a sync time for its other hooks and earlier waves.
	Lifetime = 15 * time.Minute
	// skew is how far the writer's clock may be ahead of the reader's.
	skew = time.Minute
)

var (
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")
	crds       = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
)

// receipt covers one step of one CRD. It names the CRD as it was too, or else
// the receipt of a good sync would cover a later rollback to that sync.
type receipt struct {
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	Digest     string    `json:"digest"`
	Issued     time.Time `json:"issued"`
}

func issue(live, next *apiextensionsv1.CustomResourceDefinition, now time.Time) receipt {
	return receipt{UID: live.UID, Generation: live.Generation, Digest: Digest(next), Issued: now.UTC()}
}

// Digest identifies what a CRD does to its objects. It is the same for a
// manifest and for what the API server makes of it. It leaves out conversion,
// which operators fill in themselves.
func Digest(crd *apiextensionsv1.CustomResourceDefinition) string {
	spec := crd.Spec.DeepCopy()
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(spec)
	spec.Conversion = nil
	// Defaults and enums are raw JSON, whose spacing and order of keys must not count.
	var plain any
	raw, _ := json.Marshal(spec)
	_ = json.Unmarshal(raw, &plain)
	raw, _ = json.Marshal(plain)
	sum := sha256.Sum256(raw)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Store stores a receipt for each live CRD that the manifests may change. It
// does nothing where the guard is off.
func Store(ctx context.Context, config *rest.Config, namespace string, manifests []*unstructured.Unstructured, now time.Time) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	// With the guard on, every service account may read it.
	store := client.Resource(configMaps).Namespace(namespace)
	if _, err := store.Get(ctx, ConfigMap, metav1.GetOptions{}); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("looking for the CRD guard: %w", err)
	}
	data, err := issueAll(ctx, client, manifests, now)
	if err != nil || len(data) == 0 {
		return err
	}
	patch, err := json.Marshal(map[string]any{"data": data})
	if err != nil {
		return err
	}
	_, err = store.Patch(ctx, ConfigMap, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "glassgate-compat"})
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("no receipt was stored, so the CRD guard will judge each CRD without the rest of this sync. Add this hook's service account to the chart's guard.receiptWriters: %w", err)
	} else if err != nil {
		return fmt.Errorf("storing receipts for the CRD guard: %w", err)
	}
	return nil
}

func issueAll(ctx context.Context, client dynamic.Interface, manifests []*unstructured.Unstructured, now time.Time) (map[string]string, error) {
	data := map[string]string{}
	for _, manifest := range manifests {
		if manifest.GroupVersionKind() != apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
			continue
		}
		object, err := client.Resource(crds).Get(ctx, manifest.GetName(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		var live, next apiextensionsv1.CustomResourceDefinition
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &live)
		}
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &next)
		}
		if err != nil {
			return nil, fmt.Errorf("making a receipt for %s: %w", manifest.GetName(), err)
		}
		if r := issue(&live, &next, now); r.Digest != Digest(&live) || next.Spec.Conversion != nil {
			text, _ := json.Marshal(r)
			data[live.Name] = string(text)
		}
	}
	return data, nil
}

// Covers tells whether the ConfigMap's data has a current receipt for an update.
func Covers(data map[string]string, live, next *apiextensionsv1.CustomResourceDefinition, now time.Time) bool {
	var r receipt
	if json.Unmarshal([]byte(data[live.Name]), &r) != nil {
		return false
	}
	age, want := now.Sub(r.Issued), issue(live, next, now)
	return age > -skew && age < Lifetime && r.UID == want.UID && r.Generation == want.Generation && r.Digest == want.Digest
}
