package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/hack/toolset"
)

// resources writes the reference of the CRDs.
func resources(context.Context, *toolset.Set) (files, error) {
	paths, err := filepath.Glob("manifests/chart/crds/*.yaml")
	if err != nil {
		return nil, err
	}
	p := newPage("Resources", "manifests/chart/crds")
	p.paragraph("`kubectl explain` shows the same text. A field that is not marked as required may be absent.")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, version := range crd.Spec.Versions {
			root := version.Schema.OpenAPIV3Schema
			p.paragraph("## %s", crd.Spec.Names.Kind)
			p.paragraph("`%s/%s`, scope %s. %s", crd.Spec.Group, version.Name, crd.Spec.Scope, strings.Join(strings.Fields(root.Description), " "))
			p.table("Field", "Type", "Meaning")
			for _, part := range []string{"spec", "status"} {
				listFields(p, part+".", root.Properties[part])
			}
		}
	}
	return files{"docs/reference/resources.md": p.String()}, nil
}

func listFields(p *page, prefix string, parent apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		kind := typeName(field)
		if slices.Contains(parent.Required, name) {
			kind += ", required"
		}
		p.row(code(prefix+name), kind, field.Description)
		switch {
		case name == "conditions":
			// They are Kubernetes' own type.
		case field.Items != nil:
			listFields(p, prefix+name+"[].", *field.Items.Schema)
		default:
			listFields(p, prefix+name+".", field)
		}
	}
}

func typeName(field apiextensionsv1.JSONSchemaProps) string {
	switch {
	case len(field.Enum) > 0:
		var choices []string
		for _, choice := range field.Enum {
			choices = append(choices, strings.Trim(string(choice.Raw), `"`))
		}
		return "one of " + code(choices...)
	case field.Items != nil:
		return "list of " + typeName(*field.Items.Schema)
	case field.Format == "date-time":
		return "time"
	case field.Type == "":
		return "any JSON"
	}
	return field.Type
}
