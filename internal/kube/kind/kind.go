// Package kind holds what is known of one kind of object: what the API server
// makes of a manifest, how list items are told apart, whether their order
// matters, and what is valid.
//
// The knowledge comes from client-go's types and schema, or from a CRD. What no
// schema says is in tables here, which test/kube checks against an API server.
//
// Everything is safe for concurrent use, and leaves its arguments alone. Only
// a Catalog does I/O.
package kind

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	validation "k8s.io/apimachinery/pkg/util/validation/field"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/glassgate/glassgate/internal/kube/crd"
)

// Kind is what is known of one version of one kind.
type Kind struct {
	gvk schema.GroupVersionKind
	// goType is set for a built-in kind, and custom for a custom resource whose schema is known.
	goType reflect.Type
	custom *crd.Schema
	// mergeType is nil if there is no schema.
	mergeType func() *typed.ParseableType
	// versions has the kind at each version of its CRD, where no webhook converts between them.
	versions map[string]*Kind
}

// builtIn is a scheme of its own, because programs add their types to client-go's.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	return scheme
})

var apiServiceKind = schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}

// apiService has the fields of an APIService that are dropped or defaulted.
// Its real type is in a module that nothing else here needs.
type apiService struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Service               *admissionv1.ServiceReference `json:"service,omitempty"`
		InsecureSkipTLSVerify bool                          `json:"insecureSkipTLSVerify,omitempty"`
		CABundle              []byte                        `json:"caBundle,omitempty"`
	} `json:"spec"`
}

// IsBuiltIn tells whether an API group is Kubernetes' own, and so has no CRDs.
func IsBuiltIn(group string) bool {
	return !strings.Contains(group, ".") || group == apiServiceKind.Group || builtIn().IsGroupRegistered(group)
}

// Of returns all that is known of a built-in kind, and a Kind with no schema for any other.
func Of(gvk schema.GroupVersionKind) *Kind {
	k := &Kind{gvk: gvk, goType: builtIn().AllKnownTypes()[gvk]}
	if gvk == apiServiceKind {
		k.goType = reflect.TypeFor[apiService]()
	}
	k.mergeType = sync.OnceValue(func() *typed.ParseableType { return builtInMergeType(gvk) })
	return k
}

// FromCRD returns the kind that a CRD defines, at one of its versions.
func FromCRD(definition *apiextensionsv1.CustomResourceDefinition, version string) (*Kind, error) {
	compiled, err := crd.New(definition, nil).Schema(version)
	if err != nil {
		return nil, err
	}
	return FromSchema(schema.GroupVersionKind{Group: definition.Spec.Group, Version: version, Kind: definition.Spec.Names.Kind}, compiled), nil
}

// FromSchema is FromCRD for a caller that has compiled the schema.
func FromSchema(gvk schema.GroupVersionKind, compiled *crd.Schema) *Kind {
	mergeType := sync.OnceValue(func() *typed.ParseableType { return customMergeType(compiled, true) })
	return &Kind{gvk: gvk, custom: compiled, mergeType: mergeType}
}

// Strict returns a CRD's kind at each of its versions. Unlike those of FromCRD,
// they merge only what the API server would: a field that the schema lacks is an error.
func Strict(definition *crd.Definition) map[string]*Kind {
	versions := map[string]*Kind{}
	for _, version := range definition.Spec.Versions {
		k := &Kind{gvk: definition.GroupKind().WithVersion(version.Name)}
		if compiled, err := definition.Schema(version.Name); err == nil {
			k.custom = compiled
		}
		k.mergeType = sync.OnceValue(func() *typed.ParseableType {
			return customMergeType(k.custom, definition.Spec.PreserveUnknownFields)
		})
		if !definition.Webhook() {
			k.versions = versions
		}
		versions[version.Name] = k
	}
	return versions
}

// At is the kind at another apiVersion, if an object is the same there. Otherwise it is k.
func (k *Kind) At(apiVersion string) *Kind {
	return cmp.Or(k.versions[apiVersion[strings.LastIndex(apiVersion, "/")+1:]], k)
}

// GroupVersionKind names the kind.
func (k *Kind) GroupVersionKind() schema.GroupVersionKind { return k.gvk }

// HasSchema tells whether the kind's defaults and lists are known.
func (k *Kind) HasSchema() bool { return k.goType != nil || k.custom != nil }

// Validate lists why the API server would refuse a custom resource. With an old
// object it judges an update: rules about oldSelf apply, and faults in values
// that stay as they are do not count. It finds nothing in any other kind.
func (k *Kind) Validate(ctx context.Context, object, old map[string]any) validation.ErrorList {
	switch {
	case k.custom == nil || object == nil:
		return nil
	case old == nil:
		return k.custom.Validate(ctx, k.Stored(object))
	}
	return k.custom.ValidateUpdate(ctx, k.Stored(object), k.Stored(old))
}
