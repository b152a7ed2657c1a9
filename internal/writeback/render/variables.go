package render

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// Substitute is where a Kustomization's spec has its own variables, which win over all others.
var Substitute = tree.Path{"postBuild", "substitute"}

func (f *Flux) variables() map[string]string {
	variables := map[string]string{}
	for _, reference := range f.references() {
		if reference["kind"] == "ConfigMap" {
			maps.Copy(variables, f.ConfigMaps[tree.Text(reference["name"])])
		}
	}
	for name, value := range tree.Mapping(Substitute.In(f.Spec)) {
		variables[name] = tree.Text(value)
	}
	return variables
}

// Substitutes tells whether the source fills in variables. Without any, Flux leaves each $ alone.
func (s Source) Substitutes() bool {
	return s.Flux != nil && s.Flux.Kind == gitops.KindKustomization && (len(s.Flux.variables()) > 0 || s.Secrets() != nil)
}

// evaluate fills in a text. A variable that a Secret may have stays as it is written.
func (s Source) evaluate(text string) (string, error) {
	variables, hasSecrets := s.Flux.variables(), s.Secrets() != nil
	return envsubst.Eval(text, func(name string) (string, bool) {
		value, known := variables[name]
		if !known && hasSecrets {
			return "${" + name + "}", true
		}
		return strings.ReplaceAll(value, "\n", ""), true
	})
}

func (s Source) substitute(o Object) (Object, error) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	if !s.Substitutes() || o.GetLabels()[optOut] == "disabled" || o.GetAnnotations()[optOut] == "disabled" {
		return o, nil
	}
	written, _ := yaml.Marshal(o.Object) // It came from JSON.
	o.Unsubstituted = o.Object
	if !strings.Contains(string(written), "$") {
		return o, nil
	}
	for name, value := range s.Variables(string(written)) {
		o.HasUnknownVariables = o.HasUnknownVariables || strings.Contains(tree.Text(value), "${"+name+"}")
	}
	filled, err := s.evaluate(string(written))
	if o.Object = nil; err == nil {
		err = kyaml.Unmarshal([]byte(filled), &o.Object)
	}
	if err != nil {
		// The libraries' errors may quote a Secret.
		return o, fmt.Errorf("the variables in %s cannot be filled in", o.File.Path)
	}
	return o, nil
}

var variableUse = regexp.MustCompile(`\$\{([A-Za-z_]\w*)[^}]*\}`)

// Variables returns what each variable in a text comes to, with its default.
func (s Source) Variables(text string) map[string]any {
	values := map[string]any{}
	for _, use := range variableUse.FindAllStringSubmatch(strings.ReplaceAll(text, "$$", ""), -1) {
		values[use[1]], _ = s.evaluate(use[0]) // What cannot be filled in fails with its object.
	}
	return values
}
