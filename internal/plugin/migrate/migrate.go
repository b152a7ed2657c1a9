// Package migrate moves a CRD's objects to its storage version, so that its
// other versions can be dropped.
//
// It keeps no state of its own. Each write is whole and can be repeated, and
// status.storedVersions is trimmed only after one run has seen every object
// stored anew, so a run may be killed at any point.
package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/retry"
)

const (
	// fieldManager is taken out of managedFields again wherever a write leaves it.
	fieldManager = "kubectl-glassgate-migrate"
	// settling is how long every API server is given to learn of a changed CRD.
	// Until it has, it still stores objects at the version before.
	settling = 5 * time.Second
	pageSize = 250
)

var crds = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Refusal is an error that says why a migration would not be safe.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Options tune a migration.
type Options struct {
	// Rate is the most writes a second, dry runs included.
	Rate float32
	// Now is the API server's time.
	Now func() time.Time
	// Progress is told how many objects a step has dealt with. Total is 0 if it is not known.
	Progress func(step string, done, total int)
}

// Migration is the migration of one CRD, as it was when Open read it.
type Migration struct {
	*definition

	options Options
	client  dynamic.Interface
	// quiet prints no warnings. It is for requests that the person did not ask for as such.
	quiet   dynamic.Interface
	limiter flowcontrol.RateLimiter
	probes  probeCache
}

// Open reads the CRD.
func Open(ctx context.Context, config *rest.Config, name string, options Options) (*Migration, error) {
	m := &Migration{options: options, limiter: flowcontrol.NewTokenBucketRateLimiter(options.Rate, 1)}
	var err error
	if m.client, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	if m.quiet, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	crd, err := m.readCRD(ctx, name)
	if err != nil {
		return nil, err
	}
	if m.definition, err = define(crd); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Migration) readCRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	object, err := m.client.Resource(crds).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no CRD %q: give its whole name, as `kubectl get crds` shows it", name)
	} else if err != nil {
		return nil, fmt.Errorf("reading the CRD: %w", err)
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, crd)
}

// each visits the objects at one version, a page at a time. If the list
// expires it goes on in a newer one: what it then misses was written since, and
// so at the storage version.
func (m *Migration) each(ctx context.Context, version string, visit func(*unstructured.Unstructured) error) error {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		var page *unstructured.UnstructuredList
		err := retry.OnError(patience, passing, func() (err error) {
			page, err = m.quiet.Resource(m.resource(version)).List(ctx, options)
			return err
		})
		var status *apierrors.StatusError
		if apierrors.IsResourceExpired(err) && errors.As(err, &status) && status.ErrStatus.Continue != "" {
			options.Continue = status.ErrStatus.Continue
			continue
		}
		if err != nil {
			return fmt.Errorf("listing %s at %s: %w%s", m.crd.Name, version, err, listHint(err))
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

// settle waits until the CRD's latest change is old enough.
func (m *Migration) settle(ctx context.Context) error {
	var changed time.Time
	for _, entry := range m.crd.ManagedFields {
		if entry.Subresource == "" && entry.Time != nil && entry.Time.After(changed) {
			changed = entry.Time.Time
		}
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(min(settling, settling-m.options.Now().Sub(changed))):
		return nil
	}
}

// trim sets status.storedVersions, unless the CRD's spec has changed since Open.
// Its storage version may then have been another for a while.
func (m *Migration) trim(ctx context.Context) error {
	return retry.RetryOnConflict(patience, func() error {
		crd, err := m.readCRD(ctx, m.crd.Name)
		if err != nil {
			return err
		}
		if crd.UID != m.crd.UID || crd.Generation != m.crd.Generation {
			return Refusal("the CRD changed during the migration, so status.storedVersions was left as it is: run this again")
		}
		if slices.Equal(crd.Status.StoredVersions, []string{m.storage}) {
			return nil
		}
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"resourceVersion": crd.ResourceVersion},
			"status":   map[string]any{"storedVersions": []string{m.storage}},
		})
		if err != nil {
			return err
		}
		_, err = m.client.Resource(crds).Patch(ctx, crd.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}, "status")
		if err != nil {
			return fmt.Errorf("trimming status.storedVersions: %w", err)
		}
		return nil
	})
}

func nameOf(object *unstructured.Unstructured) string {
	if object.GetNamespace() == "" {
		return object.GetName()
	}
	return object.GetNamespace() + "/" + object.GetName()
}
