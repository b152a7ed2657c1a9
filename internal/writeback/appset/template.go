package appset

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// maxText bounds what one template prints.
const maxText = 4 << 20

// templates fills in parameters, in one of an ApplicationSet's two languages.
type templates struct {
	isGo bool
	// base has the functions and the options of a Go template.
	base *template.Template
}

func templatesOf(spec map[string]any) templates {
	// The hermetic functions read neither the environment nor the network.
	base := template.New("").Funcs(sprig.HermeticTxtFuncMap()).Funcs(template.FuncMap{
		"normalize": normalize, "toYaml": toYAML, "fromYaml": fromYAML[map[string]any], "fromYamlArray": fromYAML[[]any],
	})
	for _, option := range tree.List(spec["goTemplateOptions"]) {
		if option == "missingkey=error" || option == "missingkey=zero" {
			base.Option(tree.Text(option))
		}
	}
	return templates{spec["goTemplate"] == true, base}
}

var notInDNSName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalize(name string) string {
	return strings.Trim(notInDNSName.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

// application fills in a template, and lays the patch over it.
func (t templates) application(template map[string]any, patch string, parameters map[string]any) (map[string]any, error) {
	filled, err := t.fill(template, parameters)
	if err != nil {
		return nil, err
	}
	if patch, err = t.text(patch, parameters); err != nil {
		return nil, err
	}
	over, _, err := render.FirstMapping([]byte(patch))
	if err != nil {
		return nil, fmt.Errorf("templatePatch: %w", err)
	}
	manifest := render.Merged(tree.Mapping(filled), over)
	manifest["apiVersion"], manifest["kind"] = "argoproj.io/v1alpha1", "Application"
	return manifest, nil
}

// fill returns a value with the parameters filled into each of its texts and keys.
func (t templates) fill(value any, parameters map[string]any) (filled any, err error) {
	switch value := value.(type) {
	case string:
		return t.text(value, parameters)
	case []any:
		items := make([]any, len(value))
		for i := 0; i < len(value) && err == nil; i++ {
			items[i], err = t.fill(value[i], parameters)
		}
		return items, err
	case map[string]any:
		fields := map[string]any{}
		for key, child := range value {
			if key, err = t.text(key, parameters); err != nil {
				return nil, err
			}
			if fields[key], err = t.fill(child, parameters); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return value, nil
}

func (t templates) text(text string, parameters map[string]any) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !t.isGo {
		flat := flatten(parameters)
		return action.ReplaceAllStringFunc(text, func(written string) string {
			if value, known := flat[strings.Trim(written, "{} \t")]; known {
				return value
			}
			return written
		}), nil
	}
	parsed, err := t.base.New("").Parse(text)
	if err != nil {
		return "", err
	}
	var out boundedText
	err = parsed.Execute(&out, parameters)
	return out.String(), err
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > maxText {
		return 0, errors.New("a template prints more than 4 MiB")
	}
	return b.Builder.Write(p)
}
