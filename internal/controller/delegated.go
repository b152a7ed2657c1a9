package controller

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const replicasPath = "spec.replicas"

// leftToController says why Git need not learn of a field, if it need not. A
// field that the next sync would overwrite stays owed, whoever else sets it.
func (p *planner) leftToController(e *entry) string {
	if field.IsToolMetadata(e.Path) {
		return "Tools set this annotation."
	}
	silent := p.git.absent() || p.git.known() && valueAt(p.git.manifest, e.Path) == nil
	if silent && p.autoscaled && e.Path == replicasPath {
		return "An autoscaler sets the replicas."
	}
	if !p.git.known() || p.git.manifest == nil {
		return ""
	}
	spec := p.git.application.Spec
	if !silent && !slices.Contains(spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true") {
		return ""
	}
	pointer, object := jsonPointer(e.Path, p.live.object), keyOf(e.latest().Spec.Object)
	if slices.ContainsFunc(spec.IgnoreDifferences, func(rule argocd.IgnoreDifference) bool { return ignores(rule, object, pointer) }) {
		return "The Application ignores differences in the field."
	}
	return ""
}

func ignores(rule argocd.IgnoreDifference, object objectKey, pointer string) bool {
	group, _ := path.Match(rule.Group, object.APIGroup)
	kind, _ := path.Match(rule.Kind, object.Kind)
	return group && kind && (rule.Name == "" || rule.Name == object.Name) && (rule.Namespace == "" || rule.Namespace == object.Namespace) &&
		slices.ContainsFunc(rule.JSONPointers, func(ignored string) bool { return ignored != "" && strings.HasPrefix(pointer+"/", ignored+"/") })
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// jsonPointer numbers list items as they are in the object. One that is not there is -1.
func jsonPointer(text string, object map[string]any) string {
	steps, _ := field.Parse(text)
	var pointer strings.Builder
	for i, step := range steps {
		name := pointerEscaper.Replace(step.Key)
		if step.IsItem() {
			list, _ := field.Get(object, steps[:i])
			items, _ := list.([]any)
			name = strconv.Itoa(slices.IndexFunc(items, step.Matches))
		}
		pointer.WriteString("/" + name)
	}
	return pointer.String()
}
