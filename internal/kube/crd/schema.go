package crd

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	fields "github.com/glassgate/glassgate/internal/kube/field"
)

// Schema is one version of a CRD, compiled.
type Schema struct {
	// StatusSubresource is whether writes to the object leave status alone.
	StatusSubresource bool
	// HasTransitionRules is whether a rule compares the object with its old self.
	HasTransitionRules bool

	keepsUnknown bool
	embeds       bool // whether any field is an embedded resource
	structural   *structural.Structural
	// validators are built on first use: they are most of a schema's cost.
	validators func() (*validators, error)
}

type validators struct {
	openAPI validation.SchemaValidator
	quick   validate.ValueValidator
	rules   *cel.Validator
}

func compile(v apiextensionsv1.CustomResourceDefinitionVersion, keepsUnknown bool, release *version.Version) (*Schema, error) {
	props := &apiextensions.JSONSchemaProps{}
	if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
		keepsUnknown = true
	} else if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, props, nil); err != nil {
		return nil, err
	}
	s := &Schema{keepsUnknown: keepsUnknown, StatusSubresource: v.Subresources != nil && v.Subresources.Status != nil}
	var err error
	if s.structural, err = structural.NewStructural(props); err != nil {
		return nil, err
	}
	s.structural = s.structural.DeepCopy() // PruneDefaults writes to it
	if err := defaulting.PruneDefaults(s.structural); err != nil {
		return nil, err
	}
	s.validators = sync.OnceValues(func() (*validators, error) { return newValidators(props, s.structural, release) })
	(&structural.Visitor{Structural: func(node *structural.Structural) bool {
		s.embeds = s.embeds || node.XEmbeddedResource
		for _, rule := range node.XValidations {
			s.HasTransitionRules = s.HasTransitionRules || strings.Contains(rule.Rule, "oldSelf")
		}
		return false
	}}).Visit(s.structural)
	return s, nil
}

func newValidators(props *apiextensions.JSONSchemaProps, root *structural.Structural, release *version.Version) (*validators, error) {
	// An API server checks the formats that the release before it knew.
	formats := environment.DefaultCompatibilityVersion()
	if release != nil {
		formats = version.MajorMinor(release.Major(), max(release.Minor(), 1)-1)
	}
	openAPI, converted, err := validation.NewSchemaValidatorForVersion(props, formats)
	if err != nil {
		return nil, err
	}
	return &validators{
		openAPI: openAPI,
		quick:   reusedValidator(converted, nil, "", strfmt.Default),
		rules:   cel.NewValidator(root, true, celconfig.PerCallLimit),
	}, nil
}

// Structural is the schema itself. Callers must not change it.
func (s *Schema) Structural() *structural.Structural { return s.structural }

// Prune removes the fields that the schema lacks, and returns their paths.
func (s *Schema) Prune(object map[string]any) []string {
	if s.keepsUnknown {
		return nil
	}
	paths := pruning.PruneWithOptions(object, s.structural, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	if !s.embeds {
		return paths
	}
	_, embedded := objectmeta.CoerceWithOptions(nil, object, s.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	return append(paths, embedded...)
}

// PruneValues is Prune, but leaves out the fields that held only null.
func (s *Schema) PruneValues(object map[string]any) []string {
	if !hasNull(object) {
		return s.Prune(object)
	}
	values := runtime.DeepCopyJSON(object)
	fields.DropNulls(values)
	s.Prune(object)
	return s.Prune(values)
}

func hasNull(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, below := range value {
			if hasNull(below) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasNull)
	}
	return value == nil
}

// Default fills in the schema's defaults.
func (s *Schema) Default(object map[string]any) { defaulting.Default(object, s.structural) }

// Validate judges an object, already pruned and defaulted, as a new one.
func (s *Schema) Validate(ctx context.Context, object map[string]any) field.ErrorList {
	v, err := s.validators()
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	var errs field.ErrorList
	if !v.quick.Validate(object).IsValid() {
		errs = validation.ValidateCustomResource(nil, object, v.openAPI)
	}
	if s.embeds {
		errs = append(errs, objectmeta.Validate(ctx, nil, object, s.structural, false)...)
	}
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, object)...)
	return s.withRules(ctx, v.rules, errs, object, nil)
}

// ValidateUpdate judges an object that replaces old. Rules about oldSelf
// apply, and faults in values that do not change are forgiven.
func (s *Schema) ValidateUpdate(ctx context.Context, object, old map[string]any) field.ErrorList {
	v, err := s.validators()
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	pair := common.NewCorrelatedObject(object, old, &model.Structural{Structural: s.structural})
	errs := validation.ValidateCustomResourceUpdate(nil, object, old, v.openAPI, validation.WithRatcheting(pair))
	errs = append(errs, objectmeta.Validate(ctx, nil, object, s.structural, false)...)
	if len(listtype.ValidateListSetsAndMaps(nil, s.structural, old)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, object)...)
	}
	return s.withRules(ctx, v.rules, errs, object, old, cel.WithRatcheting(pair))
}

// stopsRules lists the faults after which the API server runs no CEL rule.
var stopsRules = []field.ErrorType{
	field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
}

func (s *Schema) withRules(ctx context.Context, rules *cel.Validator, errs field.ErrorList, object map[string]any, old any, options ...cel.Option) field.ErrorList {
	if rules == nil || slices.ContainsFunc(errs, func(e *field.Error) bool { return slices.Contains(stopsRules, e.Type) }) {
		return errs
	}
	broken, _ := rules.Validate(ctx, nil, s.structural, object, old, celconfig.RuntimeCELCostBudget, options...)
	// A rule that does not compile is the CRD's fault, or comes from a newer release.
	return append(errs, slices.DeleteFunc(broken, func(e *field.Error) bool { return strings.HasPrefix(e.Detail, "rule compile error") })...)
}
