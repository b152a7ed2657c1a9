package writeback

import (
	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// isInGit tells that the source pays the debt as it is.
func (a *attempt) isInGit() bool {
	if a.change.creates() && a.change.declared(a.object().Object).JudgeObject(a.change.status) == debt.Paid {
		return true
	}
	return len(a.change.unpaid(a.at)) == 0
}

// checkGit refuses to write over what Git has changed since the emergency.
func (a *attempt) checkGit() error {
	object, ref := a.object(), a.change.Object
	manifest := a.change.declared(object.Object)
	if a.change.Operation != v1alpha1.OperationUpdate && manifest.JudgeObject(a.change.status) == debt.Changed {
		if a.change.deletes() {
			return stall(Conflict, "Git has a new version of %s, which takes the place of the deleted one.", ref)
		}
		return stall(Conflict, "Git has a %s too, which differs from the live one.", ref)
	}
	if object.Object == nil || a.change.Operation != v1alpha1.OperationUpdate {
		return nil
	}
	for _, f := range a.change.unpaid(a.at) {
		was, rendered := field.DescribeOld(f.FieldChange), tree.Describe(tree.At(object.Object, f.Steps))
		moved := manifest.Judge(f.owed[0]) == debt.Changed || f.ApplyTo(tree.Clone(object.Object)) != nil
		switch {
		case ref.Version != "" && object.GroupVersionKind().Version != ref.Version && tree.At(object.Object, f.Steps[:min(2, len(f.Steps))]) == nil:
			return stall(NoProvableEdit, "%s was changed at version %s, and Git declares it at %s.", ref, ref.Version, object.GroupVersionKind().Version)
		case a.source.isRandom(identify(object), f.Path):
			return stall(NoProvableEdit, "The chart renders %s differently each time.", f.Path)
		case moved && a.at.source.Secrets() != nil:
			return stall(Secret, "%s was %s before the emergency, and the source renders %s without the Secret %s. Either the value comes from there, or Git has moved.",
				f.Path, was, rendered, some(a.at.source.Secrets()))
		case moved && a.at.isPartial():
			return stall(UnsupportedSource, "%s was %s before the emergency, and the source renders %s without %s. Either that sets it, or Git has moved.",
				f.Path, was, rendered, some(a.at.omitted))
		case moved:
			return stall(Conflict, "Git has moved: %s was %s before the emergency and is %s live, but the source renders %s.",
				f.Path, was, field.DescribeNew(f.FieldChange), rendered)
		}
	}
	return nil
}
