package migrate

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// definition is what a migration needs to know of a CRD.
type definition struct {
	crd     *apiextensionsv1.CustomResourceDefinition
	storage string
	// served are the served versions other than the storage version.
	served []string
	// schemas lacks a version that has no structural schema, and so prunes nothing.
	schemas map[string]*structural.Structural
	// converts is set if a webhook converts between versions.
	converts bool
	// hasStatus is set if the storage version has the status subresource.
	hasStatus bool
}

func define(crd *apiextensionsv1.CustomResourceDefinition) (*definition, error) {
	if crd.DeletionTimestamp != nil {
		return nil, Refusal(crd.Name + " is being deleted")
	}
	d := &definition{crd: crd, schemas: map[string]*structural.Structural{}}
	d.converts = crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
	for _, version := range crd.Spec.Versions {
		switch {
		case version.Storage && !version.Served:
			return nil, Refusal(fmt.Sprintf("the storage version %s is not served, and a rewrite through another version could drop fields unseen: serve it, or store a version that is served", version.Name))
		case version.Storage:
			d.storage, d.hasStatus = version.Name, version.Subresources != nil && version.Subresources.Status != nil
		case version.Served:
			d.served = append(d.served, version.Name)
		}
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil || crd.Spec.PreserveUnknownFields {
			continue
		}
		var props apiextensions.JSONSchemaProps
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
		if err == nil {
			d.schemas[version.Name], err = structural.NewStructural(&props)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the schema of %s: %w", version.Name, err)
		}
	}
	return d, nil
}

func (d *definition) resource(version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: d.crd.Spec.Group, Version: version, Resource: d.crd.Spec.Names.Plural}
}

func (d *definition) apiVersion(version string) string { return d.crd.Spec.Group + "/" + version }

// oldStored are the stored versions other than the storage version.
func (d *definition) oldStored() []string {
	return slices.DeleteFunc(slices.Clone(d.crd.Status.StoredVersions), func(version string) bool { return version == d.storage })
}

// hidden are the versions that objects may be stored at, but cannot be read at.
func (d *definition) hidden() []string {
	return slices.DeleteFunc(d.oldStored(), func(version string) bool { return slices.Contains(d.served, version) })
}

// prune takes out of an object what the storage version has no place for, and returns the paths.
func (d *definition) prune(object map[string]any) []string {
	if d.schemas[d.storage] == nil {
		return nil
	}
	return pruning.PruneWithOptions(object, d.schemas[d.storage], true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}

// lacksDefaults tells whether a write at a version would add defaults to an object.
func (d *definition) lacksDefaults(object map[string]any, version string) bool {
	defaulted := runtime.DeepCopyJSON(object)
	defaulting.Default(defaulted, d.schemas[version])
	return !field.Equal(object, defaulted)
}
