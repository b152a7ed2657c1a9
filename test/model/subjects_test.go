package model

import (
	"encoding/base64"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
)

// A subject is a kind, with the settings that people and Git change.
type subject struct {
	kind schema.GroupVersionKind
	// fixed is the part of the manifest that never changes.
	fixed    string
	settings []*setting
	// scaled is the setting that an autoscaler moves, if there is one.
	scaled *setting
	// The API server refuses an object in which lower is above upper.
	lower, upper *setting
	// readable is set if the controller may read the kind.
	readable bool
}

// A setting is what a person would call one thing.
type setting struct {
	path string
	// forms are the shapes of its value.
	forms []form
	// composite is set if the forms have different fields, of which only one set is valid at a time.
	composite bool
}

// A form turns a number into a value. A nil value leaves the setting out.
type form func(n int) any

// value is what somebody wrote to a setting.
type value struct {
	form    int
	content any
}

func absent(int) any { return nil }

// like is the form of some YAML, in which # stands for the number.
func like(text string) form {
	return func(n int) any { return parse("v: " + strings.ReplaceAll(text, "#", fmt.Sprint(n)))["v"] }
}

// kibibytes is a quantity that the API server respells.
func kibibytes(n int) any { return fmt.Sprintf("%dKi", n*1024) }

func encoded(n int) any { return base64.StdEncoding.EncodeToString(fmt.Append(nil, "value-", n)) }

func required(path string, f form) *setting { return &setting{path: path, forms: []form{f}} }
func optional(path string, f form) *setting { return &setting{path: path, forms: []form{f, f, absent}} }
func oneOf(path string, f ...form) *setting { return &setting{path: path, forms: f, composite: true} }

var subjects = []*subject{deployment(), widget(), secret()}

func deployment() *subject {
	const app = "spec.template.spec.containers[name=app]"
	s := &subject{
		kind: schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"},
		// A paused Deployment makes no Pods.
		fixed:    "spec: {paused: true, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app}]}}}",
		scaled:   required("spec.replicas", like("#")),
		lower:    required(app+".resources.requests.memory", kibibytes),
		upper:    required(app+".resources.limits.memory", kibibytes),
		readable: true,
	}
	s.settings = []*setting{
		s.scaled, s.lower, s.upper,
		required(app+".image", like("web:#")),
		optional(app+".args", like("[--workers, '#']")),
		optional(app+".env[name=LEVEL]", like("{name: LEVEL, value: '#'}")),
		optional("spec.template.spec.containers[name=proxy]", like("{name: proxy, image: 'proxy:#'}")),
		optional("spec.revisionHistoryLimit", like("#")),
		oneOf(app+".env[name=TOKEN]", like("{name: TOKEN, value: '#'}"), like("{name: TOKEN, valueFrom: {secretKeyRef: {name: token, key: k#}}}")),
		oneOf(app+".readinessProbe", like("{httpGet: {port: #}}"), like("{tcpSocket: {port: #}}"), absent),
		oneOf("spec.strategy", like("{type: RollingUpdate, rollingUpdate: {maxSurge: #}}"), like("{type: Recreate}")),
	}
	return s
}

// No role lets the controller read a Widget.
const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.model.example.com}
spec:
  group: model.example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: self.floor <= self.ceiling}]
              properties:
                size: {type: integer}
                floor: {type: integer}
                ceiling: {type: integer}
                policy: {type: string, default: auto}
                routes:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [lane]
                  items:
                    type: object
                    required: [lane]
                    properties: {lane: {type: string}, target: {type: string}, weight: {type: integer, default: 1}}
`

func widget() *subject {
	s := &subject{
		kind:   schema.GroupVersionKind{Group: "model.example.com", Version: "v1", Kind: "Widget"},
		fixed:  "spec: {routes: [{lane: main, target: home}]}",
		scaled: required("spec.size", like("#")),
		lower:  required("spec.floor", like("#")),
		upper:  required("spec.ceiling", like("#")),
	}
	s.settings = []*setting{
		s.scaled, s.lower, s.upper,
		optional("spec.policy", like("p#")),
		optional("spec.routes[lane=main].weight", like("#")),
		optional("spec.routes[lane=spare]", like("{lane: spare, target: t#}")),
	}
	return s
}

func secret() *subject {
	return &subject{
		kind:     schema.GroupVersionKind{Version: "v1", Kind: "Secret"},
		fixed:    "type: Opaque",
		settings: []*setting{required("data.user", encoded), required("data.password", encoded), optional("data.token", encoded)},
	}
}

func (s *subject) isSecret() bool { return s.kind.Kind == "Secret" }

// fits tells whether an object keeps the rule that ties two settings.
func (s *subject) fits(object *unstructured.Unstructured) bool {
	if s.lower == nil {
		return true
	}
	lower := resource.MustParse(fmt.Sprint(s.lower.in(object)))
	return lower.Cmp(resource.MustParse(fmt.Sprint(s.upper.in(object)))) <= 0
}

func (s *setting) String() string { return strings.TrimPrefix(s.path, "spec.template.spec.") }

func (s *setting) in(object *unstructured.Unstructured) any { return at(object, s.path) }

func (s *setting) set(object *unstructured.Unstructured, content any) {
	path := must(field.Parse(s.path))
	if content == nil {
		field.Remove(object.Object, path)
		return
	}
	must(0, field.Set(object.Object, path, runtime.DeepCopyJSONValue(content), nil))
}

func at(object *unstructured.Unstructured, path string) any {
	content, _ := field.Get(object.Object, must(field.Parse(path)))
	return content
}

func parse(text string) (fields map[string]any) {
	must(0, yaml.Unmarshal([]byte(text), &fields))
	return fields
}

// must is for what fails only if this test is wrong.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
