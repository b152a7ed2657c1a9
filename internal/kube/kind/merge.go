package kind

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdconfigurations "k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/glassgate/glassgate/internal/kube/crd"
)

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
func customMergeType(compiled *crd.Schema) *typed.ParseableType {
	const name = "resource"
	root := compiled.Structural().ToKubeOpenAPI()
	root.SetProperty("apiVersion", *spec.StringProperty())
	root.SetProperty("kind", *spec.StringProperty())
	root.SetProperty("metadata", *spec.RefSchema("#/components/schemas/" + metav1.ObjectMeta{}.OpenAPIModelName()))
	own, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{name: root}, false)
	if err != nil {
		return nil
	}
	shared := builtInMergeType(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	return &typed.ParseableType{
		Schema:  &smdschema.Schema{Types: slices.Concat(shared.Schema.Types, own.Types)},
		TypeRef: smdschema.TypeRef{NamedType: new(name)},
	}
}
