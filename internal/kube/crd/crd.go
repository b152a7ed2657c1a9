// Package crd does to custom resources and their definitions what the API
// server does, with the API server's own libraries, and without a cluster.
package crd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
)

// Definition is a CRD with its defaults. Its schemas are compiled on first
// use. It is safe for concurrent use.
type Definition struct {
	*apiextensionsv1.CustomResourceDefinition
	schemas map[string]func() (*Schema, error)
}

// Parse reads a CRD of apiextensions.k8s.io/v1 for a cluster of the given
// release, which decides the string formats that are checked. Nil is the newest.
func Parse(object map[string]any, release *version.Version) (*Definition, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	definition := &apiextensionsv1.CustomResourceDefinition{}
	if err := json.Unmarshal(raw, definition); err != nil {
		return nil, err
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(definition)
	return New(definition, release), nil
}

// New is Parse for a CRD that is decoded, and has its defaults.
func New(definition *apiextensionsv1.CustomResourceDefinition, release *version.Version) *Definition {
	d := &Definition{definition, map[string]func() (*Schema, error){}}
	for _, v := range d.Spec.Versions {
		d.schemas[v.Name] = sync.OnceValues(func() (*Schema, error) { return compile(v, d.Spec.PreserveUnknownFields, release) })
	}
	return d
}

// Schema returns the compiled schema of a version.
func (d *Definition) Schema(name string) (*Schema, error) {
	compiled, ok := d.schemas[name]
	if !ok {
		return nil, fmt.Errorf("%s has no version %q", d.Name, name)
	}
	s, err := compiled()
	if err != nil {
		return nil, fmt.Errorf("the %s schema of %s: %w", name, d.Name, err)
	}
	return s, nil
}

// Version returns an entry of spec.versions, or nil.
func (d *Definition) Version(name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	for i := range d.Spec.Versions {
		if d.Spec.Versions[i].Name == name {
			return &d.Spec.Versions[i]
		}
	}
	return nil
}

// Serves reports whether a version is served.
func (d *Definition) Serves(name string) bool {
	v := d.Version(name)
	return v != nil && v.Served
}

// Served lists the served versions.
func (d *Definition) Served() []string {
	var names []string
	for _, v := range d.Spec.Versions {
		if v.Served {
			names = append(names, v.Name)
		}
	}
	return names
}

// Storage is the storage version.
func (d *Definition) Storage() string {
	for _, v := range d.Spec.Versions {
		if v.Storage {
			return v.Name
		}
	}
	return ""
}

// Preferred is the version to read objects at: the storage version if it is
// served, else the first served one, else "".
func (d *Definition) Preferred() string {
	if served := d.Served(); len(served) > 0 && !slices.Contains(served, d.Storage()) {
		return served[0]
	} else if len(served) == 0 {
		return ""
	}
	return d.Storage()
}

// Webhook reports whether a webhook converts between versions.
func (d *Definition) Webhook() bool {
	return d.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter && len(d.Spec.Versions) > 1
}

// GroupKind is the kind that the CRD defines.
func (d *Definition) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: d.Spec.Group, Kind: d.Spec.Names.Kind}
}

// Resource is where its objects are served at a version.
func (d *Definition) Resource(version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: d.Spec.Group, Version: version, Resource: d.Spec.Names.Plural}
}

// SameSpec reports whether applying one over the other changes no behaviour.
func (d *Definition) SameSpec(other *Definition) bool {
	return equality.Semantic.DeepEqual(d.Spec, other.Spec)
}

// Rejections lists why the API server would refuse next in place of live,
// which may be nil. What this library also holds against live is left out:
// the cluster, which may be of another release, has accepted that.
func Rejections(ctx context.Context, live, next *Definition) (field.ErrorList, error) {
	updated, err := next.internal()
	if err != nil {
		return nil, err
	}
	updated.Status = apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{next.Storage()}}
	if live == nil {
		return validation.ValidateCustomResourceDefinition(ctx, updated), nil
	}
	old, err := live.internal()
	if err != nil {
		return nil, err
	}
	updated.UID, updated.ResourceVersion, updated.CreationTimestamp = old.UID, old.ResourceVersion, old.CreationTimestamp
	updated.Generation, updated.Finalizers = old.Generation, old.Finalizers
	updated.DeletionTimestamp, updated.DeletionGracePeriodSeconds = old.DeletionTimestamp, old.DeletionGracePeriodSeconds
	updated.Status = *old.Status.DeepCopy()
	updated.Status.StoredVersions = append(updated.Status.StoredVersions, next.Storage())
	errs := validation.ValidateCustomResourceDefinitionUpdate(ctx, updated, old)
	if len(errs) == 0 {
		return nil, nil
	}
	return Without(errs, validation.ValidateCustomResourceDefinitionUpdate(ctx, old, old)), nil
}

func (d *Definition) internal() (*apiextensions.CustomResourceDefinition, error) {
	out := &apiextensions.CustomResourceDefinition{}
	return out, apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(d.DeepCopy(), out, nil)
}

// Without returns the errors that have no like in others.
func Without(errs, others field.ErrorList) field.ErrorList {
	return slices.DeleteFunc(slices.Clone(errs), func(e *field.Error) bool {
		return slices.ContainsFunc(others, func(o *field.Error) bool { return o.Type == e.Type && o.Field == e.Field && o.Detail == e.Detail })
	})
}

// Explain gives an error's path, and its message without the value at fault,
// which may be private. A value that is missing from an enum is kept.
func Explain(e *field.Error) (path, message string) {
	if path = e.Field; path == "<nil>" {
		path = ""
	}
	message = e.Detail
	if _, rest, ok := strings.Cut(message, " in body "); ok {
		message = rest
	}
	if e.Type == field.ErrorTypeTypeInvalid && strings.HasPrefix(message, "must be of type") {
		message, _, _ = strings.Cut(message, ": ")
	}
	switch {
	case e.Type == field.ErrorTypeNotSupported:
		return path, e.ErrorBody()
	case message == "":
		return path, e.Type.String()
	}
	return path, message
}

// InStatus reports whether a path is status or lies below it.
func InStatus(path string) bool {
	return path == "status" || strings.HasPrefix(path, "status.") || strings.HasPrefix(path, "status[")
}

// View returns a copy of an object that is stored at one version, as it is read
// at another. It holds only where no webhook converts.
func (d *Definition) View(stored map[string]any, from, to string) map[string]any {
	object := runtime.DeepCopyJSON(stored)
	if source, err := d.Schema(from); err == nil {
		source.Prune(object)
		source.Default(object)
	}
	if target, err := d.Schema(to); err == nil && from != to {
		target.Prune(object)
	}
	object["apiVersion"] = d.Resource(to).GroupVersion().String()
	return object
}
