package kind

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	validation "k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	strictjson "sigs.k8s.io/json"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// Release is the Kubernetes release whose types are linked in. A newer cluster may know more.
var Release = version.MajorMinor(1, 37)

// BuiltIn lists every version of every kind of object that Release has a type for.
func BuiltIn() []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{apiServiceKind}
	for gvk, goType := range builtIn().AllKnownTypes() {
		if _, isObject := reflect.New(goType).Interface().(metav1.Object); isObject {
			kinds = append(kinds, gvk)
		}
	}
	return kinds
}

// clusterScoped has the built-in kinds that have no namespace. No schema says which those are.
var clusterScoped = strings.Fields(`
	APIService CertificateSigningRequest ClusterRole ClusterRoleBinding ClusterTrustBundle ComponentStatus CSIDriver CSINode
	CustomResourceDefinition DeviceClass DeviceTaintRule FlowSchema IngressClass IPAddress MutatingAdmissionPolicy
	MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass
	PriorityLevelConfiguration ResourceSlice RuntimeClass SelfSubjectAccessReview SelfSubjectReview SelfSubjectRulesReview
	ServiceCIDR StorageClass StorageVersion StorageVersionMigration SubjectAccessReview TokenReview ValidatingAdmissionPolicy
	ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass`)

// IsNamespaced tells whether a built-in kind has namespaces, for those who have no cluster to ask.
func IsNamespaced(kind string) bool { return !slices.Contains(clusterScoped, kind) }

// Decode reads a manifest of a built-in kind as the API server would. It returns the
// fields that the kind lacks, and the first value that does not fit its field. It quotes no value.
func (k *Kind) Decode(manifest map[string]any) (unknown []string, misfit *validation.Error) {
	if !builtIn().Recognizes(k.gvk) {
		return nil, nil
	}
	raw := field.Encode(manifest).Raw
	strict, err := strictjson.UnmarshalStrict(raw, reflect.New(k.goType).Interface(), strictjson.DisallowUnknownFields)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, validation.TypeInvalid(validation.NewPath(wrongType.Field), nil, "must be of type "+jsonType(wrongType.Type))
	} else if err != nil {
		return nil, validation.Invalid(nil, nil, "a quantity, a time or base64 data is malformed")
	}
	for _, err := range strict {
		// A key such as $patch is an order to client-side apply.
		if stray, ok := errors.AsType[strictjson.FieldError](err); ok && !strings.Contains(stray.FieldPath(), "$") {
			unknown = append(unknown, stray.FieldPath())
		}
	}
	return unknown, nil
}

func jsonType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "object"
	case reflect.Slice:
		return "array"
	case reflect.Bool:
		return "boolean"
	}
	return t.Kind().String()
}
