package writeback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/edit"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

// maxDepth bounds a chain, since an Application can deploy itself.
const maxDepth = 6

// deployerError is a failure that says nothing about the change, such as a repository that is down.
type deployerError struct{ error }

// carry writes an edit of a source's Spec back to what deploys the Owner. It
// returns the workspace with those edits too, and the objects that it went through.
func (p *planner) carry(ctx context.Context, s render.Source, before, after render.Workspace) (render.Workspace, []string, error) {
	was, _ := render.ReadMapping(before, s.Spec()) // Both were rendered.
	is, _ := render.ReadMapping(after, s.Spec())
	carried, outcome, err := p.writeSpec(ctx, after, s.At, was, is)
	if _, failed := errors.AsType[deployerError](err); failed || err == nil {
		return carried, append([]string{p.Owner.Kind + " " + p.Owner.Name}, outcome.Through...), err
	}
	cause, reason := stallOf(err), SetInApplication
	if slices.Contains([]Reason{RenderFailed, SharedFile, PinnedRevision, RepositoryNotConfigured}, cause.Reason) {
		reason = cause.Reason
	}
	return after, nil, stall(reason, "The edit belongs in %s of %s. %s", firstOption(was, is), p.name(), cause.Message)
}

func (p *planner) name() string {
	return strings.TrimSpace("the " + cmp.Or(p.Owner.Kind, "Application") + " " + p.Owner.Name)
}

// firstOption names a part of a spec that differs, as in helm.parameters.
func firstOption(was, is map[string]any) string {
	for _, tool := range slices.Sorted(maps.Keys(is)) {
		for _, option := range slices.Sorted(maps.Keys(tree.Mapping(is[tool]))) {
			if path := (tree.Path{tool, option}); !yamledit.Equal(path.In(was), path.In(is)) {
				return path.String()
			}
		}
		if tree.Mapping(is[tool]) == nil && !yamledit.Equal(was[tool], is[tool]) {
			return tool
		}
	}
	return "the spec"
}

func (p *planner) writeSpec(ctx context.Context, w render.Workspace, at tree.Path, was, is map[string]any) (render.Workspace, Outcome, error) {
	if nulls(is) > nulls(was) {
		return w, Outcome{}, stall(SetInApplication, "It takes a null, which Kubernetes drops when the Application is applied.")
	}
	deployer, err := p.findDeployer(ctx)
	if err != nil {
		return w, Outcome{}, err
	}
	name := deployer.name()
	if deployer.Owner == p.Owner {
		name = "its own source"
	}
	_, v, err := deployer.locate(ctx, w, Change{Object: p.Owner})
	if err != nil {
		return w, Outcome{}, within(name, err)
	}
	declared := v.object(p.Owner).Object
	want, fits := replay(at.In(declared), was, is)
	if !fits {
		return w, Outcome{}, stall(SetInApplication, "That is not the same live as in %s. Sync that, or take out what was set by hand.", name)
	}
	c := updateBetween(p.Owner, declared, tree.Mapping(at.With(declared, want)))
	carried, outcome, err := deployer.write(ctx, w, c, nil)
	if err != nil {
		return w, outcome, within(name, err)
	}
	return carried, outcome, nil
}

// within says which link of the chain a stall is about.
func within(name string, err error) error {
	if _, failed := errors.AsType[deployerError](err); failed {
		return err
	}
	cause := stallOf(err)
	return stall(cause.Reason, "That comes from %s: %s", name, cause.Message)
}

func (p *planner) findDeployer(ctx context.Context) (*planner, error) {
	switch {
	case p.deployer != nil || p.deployerErr != nil:
		return p.deployer, p.deployerErr
	case p.Deployer == nil:
		return nil, stall(SetInApplication, "Make it where that is declared.")
	case p.depth == maxDepth:
		return nil, stall(SetInApplication, "It is declared more than %d Applications away.", maxDepth)
	}
	request, err := p.Deployer(ctx)
	if _, isStall := errors.AsType[*Stall](err); err != nil && !isStall {
		err = deployerError{fmt.Errorf("looking for what deploys %s: %w", p.name(), err)}
	}
	if p.deployerErr = err; err == nil {
		p.deployer = newPlanner(p.renderer, request, p.before)
		p.deployer.depth = p.depth + 1
	}
	return p.deployer, p.deployerErr
}

func nulls(value any) (count int) {
	if value == nil {
		return 1
	}
	for _, child := range tree.Mapping(value) {
		count += nulls(child)
	}
	return count
}

// replay makes the edit from was to is in a third value. It fails where that value has something else than either.
//
//	was   {values: "tag: 1"}
//	is    {values: "tag: 2"}
//	onto  {values: "tag: 1 # new\nsize: 3", version: v3}  →  {values: "tag: 2 # new\nsize: 3", version: v3}
func replay(onto, was, is any) (result any, fits bool) {
	switch {
	case yamledit.Equal(was, is), yamledit.Equal(onto, is):
		return onto, true
	case yamledit.Equal(onto, was), tree.IsEmpty(onto) && tree.IsEmpty(was):
		return is, true
	case tree.Settings(onto) != nil && tree.Settings(was) != nil && tree.Settings(is) != nil:
		settings, fits := replay(tree.Settings(onto), tree.Settings(was), tree.Settings(is))
		text, err := edit.Retext(tree.Text(onto), tree.Mapping(settings))
		return text, fits && err == nil
	}
	steps, alike := commonSteps(onto, was, is)
	for _, step := range steps {
		part, fits := replay(step.In(onto), step.In(was), step.In(is))
		if !fits {
			return nil, false
		}
		if !yamledit.Equal(part, step.In(onto)) {
			onto = step.With(onto, part)
		}
	}
	return onto, alike
}

// commonSteps leads to the parts of three mappings, or of three lists of one length.
func commonSteps(onto, was, is any) (steps []tree.Path, alike bool) {
	if n := len(tree.List(is)); n > 0 {
		for i := range n {
			steps = append(steps, tree.Path{i})
		}
		if len(tree.List(onto)) != n || len(tree.List(was)) != n {
			return nil, false
		}
		return steps, true
	}
	if tree.Mapping(onto) == nil || tree.Mapping(is) == nil || was != nil && tree.Mapping(was) == nil {
		return nil, false
	}
	for _, key := range tree.Keys(was, is) {
		steps = append(steps, tree.Path{key})
	}
	return steps, true
}

// sameSettings compares two values, and takes each text of YAML in them for what it means.
func sameSettings(a, b any) bool { return field.Equal(parsed(a), parsed(b)) }

func parsed(value any) any {
	if settings := tree.Settings(value); settings != nil {
		return settings
	}
	value = tree.Clone(value)
	for key, child := range tree.Mapping(value) {
		tree.Mapping(value)[key] = parsed(child)
	}
	for i, item := range tree.List(value) {
		tree.List(value)[i] = parsed(item)
	}
	return value
}
