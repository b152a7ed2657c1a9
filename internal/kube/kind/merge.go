package kind

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdconfigurations "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/glassgate/glassgate/internal/kube/crd"
)

// MergeType is the schema by which server-side apply merges the kind. Where that
// is unknown, it merges maps and replaces lists.
func (k *Kind) MergeType() typed.ParseableType {
	if known := k.mergeType(); known != nil {
		return *known
	}
	return typed.DeducedParseableType
}

// PatchMeta is the schema by which client-side apply merges a built-in kind. It
// is nil for any other, which gets a JSON merge patch.
func (k *Kind) PatchMeta() strategicpatch.LookupPatchMeta {
	if !builtIn().Recognizes(k.gvk) {
		return nil
	}
	return strategicpatch.PatchMetaFromStruct{T: k.goType}
}

// builtInMergeType returns the schema by which server-side apply merges a
// built-in kind, or nil. The libraries parse their schemas on first use.
func builtInMergeType(gvk schema.GroupVersionKind) *typed.ParseableType {
	if !builtIn().Recognizes(gvk) {
		return nil
	}
	newConverter := applyconfigurations.NewTypeConverter
	if gvk.Group == apiextensionsv1.GroupName {
		newConverter = crdconfigurations.NewTypeConverter
	}
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(gvk)
	value, err := newConverter(builtIn()).ObjectToTyped(empty)
	if err != nil {
		return nil
	}
	return &typed.ParseableType{Schema: value.Schema(), TypeRef: value.TypeRef()}
}

// customMergeType is builtInMergeType for a custom resource. A CRD leaves out
// the schema of metadata, so that is taken from the smallest built-in schema.
// With unknown fields let through, an object can be merged across a change of its CRD.
func customMergeType(compiled *crd.Schema, allowUnknown bool) *typed.ParseableType {
	const name = "resource"
	if compiled == nil {
		return nil
	}
	root := compiled.Structural().ToKubeOpenAPI()
	addObjectFields(root, true)
	own, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{name: root}, allowUnknown)
	if err != nil {
		return nil
	}
	shared := builtInMergeType(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	return &typed.ParseableType{
		Schema:  &smdschema.Schema{Types: slices.Concat(shared.Schema.Types, own.Types)},
		TypeRef: smdschema.TypeRef{NamedType: new(name)},
	}
}

// addObjectFields gives a resource, and each that it embeds, the fields that all objects have.
func addObjectFields(node *spec.Schema, isRoot bool) {
	for name, property := range node.Properties {
		addObjectFields(&property, false)
		node.Properties[name] = property
	}
	if node.Items != nil && node.Items.Schema != nil {
		addObjectFields(node.Items.Schema, false)
	}
	if node.AdditionalProperties != nil && node.AdditionalProperties.Schema != nil {
		addObjectFields(node.AdditionalProperties.Schema, false)
	}
	if isEmbedded, _ := node.Extensions.GetBool("x-kubernetes-embedded-resource"); isRoot || isEmbedded {
		node.SetProperty("apiVersion", *spec.StringProperty())
		node.SetProperty("kind", *spec.StringProperty())
		node.SetProperty("metadata", *spec.RefSchema("#/components/schemas/" + metav1.ObjectMeta{}.OpenAPIModelName()))
	}
}
