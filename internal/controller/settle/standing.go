package settle

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// standing is what Git makes of an entry: the least that it makes of any part.
func (p *planner) standing(e *entry) field.Standing {
	order := []field.Standing{field.Masked, field.StillOld, field.ThirdValue, field.Paid}
	least := len(order) - 1
	for _, part := range e.parts() {
		least = min(least, slices.Index(order, p.inGit(e, part)))
	}
	return order[least]
}

func (p *planner) inGit(e *entry, part v1alpha1.FieldChange) field.Standing {
	standing := field.Compare(part, p.Git.Manifest)
	// At another API version, that a field is absent may only mean that it has another name.
	version := (&unstructured.Unstructured{Object: p.Git.Manifest}).GroupVersionKind().Version
	if e.vague || standing == field.Paid && version != e.latest().Spec.Object.Version && valueAt(p.Git.Manifest, part.Path) == nil {
		return field.StillOld
	}
	return standing
}

// indifferent tells that Git would give the old values as well as the new.
func (p *planner) indifferent(e *entry) bool {
	return !slices.ContainsFunc(e.parts(), func(part v1alpha1.FieldChange) bool {
		return field.Compare(field.Reverse(part), p.Git.Manifest) != field.Paid
	})
}

// comparable tells whether the live object can show what became of an entry.
func (p *planner) comparable(e *entry) bool {
	return p.Live.Object != nil && !e.vague && !e.Redacted && e.latest().Spec.Object.Version == p.Live.Version
}

// missing are the parts of an entry whose new value is not live.
func (p *planner) missing(e *entry) []v1alpha1.FieldChange {
	if !p.comparable(e) || e.undone() {
		return nil
	}
	return slices.DeleteFunc(e.parts(), func(part v1alpha1.FieldChange) bool {
		return field.IsNew(part, valueAt(p.Live.Object, part.Path))
	})
}

// superseded tells that all of an entry has given way to third values, or is
// paid. It waits until they are live. Until then the fix is, and Git may only
// have been ahead of the cluster all along.
func (p *planner) superseded(e *entry) bool {
	if !p.comparable(e) {
		return p.Git.Known && !p.gone() && p.standing(e) == field.ThirdValue && p.appliedSince(e.latest())
	}
	missing := p.missing(e)
	if len(missing) == 0 || !p.sure() {
		return false
	}
	return !slices.ContainsFunc(e.parts(), func(part v1alpha1.FieldChange) bool {
		if slices.ContainsFunc(missing, func(other v1alpha1.FieldChange) bool { return other.Path == part.Path }) {
			return !p.gaveWay(e, part)
		}
		return p.inGit(e, part) != field.Paid
	})
}

// gaveWay tells a part that is not live because Git has moved on, as opposed to one that is lost.
func (p *planner) gaveWay(e *entry, part v1alpha1.FieldChange) bool {
	path, err := field.Parse(part.Path)
	if err != nil {
		return false
	}
	// An added field that went with what held it is not simply back to absent.
	third := !field.IsOld(part, valueAt(p.Live.Object, part.Path)) || !field.HasPlace(p.Live.Object, path)
	if !p.Git.Known {
		return third && p.Git.absent()
	}
	// Where Git has dropped the field, the object has fallen back on a default, or on nothing.
	return p.inGit(e, part) == field.ThirdValue || third && field.Agrees(p.Live.Object, p.Git.Manifest, path)
}
