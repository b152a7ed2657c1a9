package kustomize

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/guess"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// forFlux is Propose for a Flux Kustomization, whose spec has images and patches as a kustomization does.
func (o overlay) forFlux(hasFile bool) (setting, others []edit.Proposal, err error) {
	o.prefix, o.suffix = cmp.Or(tree.Text(o.Source.Flux.Spec["namePrefix"]), o.prefix), cmp.Or(tree.Text(o.Source.Flux.Spec["nameSuffix"]), o.suffix)
	variables := o.variables()
	o.Goal = asWritten(o.Goal)
	spec := o
	spec.place, spec.k = render.Place{File: o.Source.Spec()}, o.Source.Flux.Spec
	switch {
	case o.Creates() && hasFile:
		return o.addResource(), nil, nil
	case o.Creates():
		setting, err = edit.Plain(o.Goal)
		return setting, nil, err
	case o.Deletes() && hasFile:
		return slices.Concat(o.removeResource(), o.removeGenerator()), slices.Concat(o.newMergePatch(), spec.newMergePatch()), nil
	case o.Deletes():
		return o.ownManifest(), spec.newMergePatch(), nil
	}
	if setting = o.ownManifest(); hasFile {
		setting, others = o.forField()
	}
	settingPatches, otherPatches := spec.existingPatches()
	setting = slices.Concat(variables, spec.existingImages(), settingPatches, setting)
	return setting, slices.Concat(others, spec.newImages(), otherPatches, spec.newMergePatch(), spec.newJSONPatch()), nil
}

// variables proposes values for those that the field is written with.
func (o overlay) variables() (proposals []edit.Proposal) {
	if o.Target.Unsubstituted == nil || o.Field.Whole() {
		return nil
	}
	written := tree.At(o.Target.Unsubstituted, o.Field.Steps)
	if written == nil {
		return nil
	}
	values := o.Source.Variables(string(field.Encode(written).Raw))
	for _, g := range guess.Values(values, nil, o.Goal) {
		want := g.ApplyTo(values)
		maps.DeleteFunc(want, func(name string, value any) bool { return !tree.IsScalar(value) || tree.Text(value) == values[name] })
		proposals = append(proposals, edit.Proposal{What: "Setting " + g.String(), Advice: "set " + g.String(), Make: func() (render.Workspace, error) {
			return edit.Change(o.Workspace, render.Place{File: o.Source.Spec(), At: render.Substitute}, func(own map[string]any) error {
				for name, value := range want {
					own[name] = tree.Text(value)
				}
				return nil
			})
		}})
	}
	return proposals
}

// asWritten turns a goal into the one for the files, in which the variables are not filled in yet.
func asWritten(goal edit.Goal) edit.Goal {
	if written := goal.Target.Unsubstituted; written != nil && !goal.Field.Whole() {
		goal.Field.Value = withVariables(tree.At(written, goal.Field.Steps), tree.At(goal.Target.Object, goal.Field.Steps), goal.Field.Value)
	} else if goal.Source.Substitutes() && goal.Creates() {
		goal.Field.Value = withVariables(nil, nil, goal.Field.Value)
	}
	if goal.Target.Unsubstituted != nil {
		goal.Target.Object = goal.Target.Unsubstituted
	}
	return goal
}

// withVariables writes a new value with the variables of the old one, as far as the change leaves them alone.
//
//	written   ${REGISTRY}/web:1.9
//	filled    example.com/web:1.9
//	wanted    example.com/web:1.10   →   ${REGISTRY}/web:1.10
func withVariables(written, filled, wanted any) any {
	if field.Equal(filled, wanted) {
		return written
	}
	switch wanted := wanted.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, child := range wanted {
			fields[key] = withVariables(tree.Mapping(written)[key], tree.Mapping(filled)[key], child)
		}
		return fields
	case []any:
		return itemsWithVariables(tree.List(written), tree.List(filled), wanted)
	case string:
		asLines := func(text any) (lines []any) {
			for line := range strings.Lines(tree.Text(text)) {
				lines = append(lines, line)
			}
			return lines
		}
		if len(asLines(wanted)) <= 1 {
			return lineWithVariables(tree.Text(written), tree.Text(filled), wanted)
		}
		var text strings.Builder
		for _, line := range itemsWithVariables(asLines(written), asLines(filled), asLines(wanted)) {
			text.WriteString(tree.Text(line))
		}
		return text.String()
	}
	return wanted
}

// itemsWithVariables pairs an item with an equal old one, or else with the one at its position.
func itemsWithVariables(written, filled, wanted []any) []any {
	items := make([]any, len(wanted))
	for i, item := range wanted {
		old := slices.IndexFunc(filled, func(other any) bool { return field.Equal(other, item) })
		if old < 0 && len(filled) == len(wanted) {
			old = i
		}
		if old < 0 || len(written) != len(filled) {
			items[i] = withVariables(nil, nil, item)
		} else {
			items[i] = withVariables(written[old], filled[old], item)
		}
	}
	return items
}

func lineWithVariables(written, filled, wanted string) string {
	start, end := 0, 0
	for start < min(len(filled), len(wanted)) && filled[start] == wanted[start] {
		start++
	}
	for start+end < min(len(filled), len(wanted)) && filled[len(filled)-1-end] == wanted[len(wanted)-1-end] {
		end++
	}
	escape := strings.NewReplacer("${", "$${").Replace
	head, changesTail := strings.CutSuffix(written, filled[start:])
	tail, changesHead := strings.CutPrefix(written, filled[:len(filled)-end])
	switch {
	case written == filled:
	case changesTail:
		return head + escape(wanted[start:])
	case changesHead:
		return escape(wanted[:len(wanted)-end]) + tail
	}
	return escape(wanted)
}
