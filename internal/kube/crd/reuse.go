package crd

import (
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// reusedValidator is the library's validator, but builds the one for each place
// in the schema once, not for every value. Its verdict is the same. The paths
// in its errors are not, so it only tells whether an object is valid.
func reusedValidator(schema *spec.Schema, root any, path string, formats strfmt.Registry) validate.ValueValidator {
	var children sync.Map
	child := func(key string, below *spec.Schema, root any, path string) validate.ValueValidator {
		validator, built := children.Load(key)
		if !built {
			copied := *below // the library may pass a variable that it uses again
			validator, _ = children.LoadOrStore(key, reusedValidator(&copied, root, path, formats))
		}
		return validator.(validate.ValueValidator)
	}
	return validate.NewSchemaValidator(schema, root, path, formats, func(o *validate.SchemaValidatorOptions) {
		o.NewValidatorForIndex = func(_ int, below *spec.Schema, root any, path string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			return child("[]", below, root, path)
		}
		o.NewValidatorForField = func(name string, below *spec.Schema, root any, path string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			if schema.AdditionalProperties != nil && below == schema.AdditionalProperties.Schema {
				return child("{}", below, root, path)
			}
			return child("."+name, below, root, path)
		}
	})
}
