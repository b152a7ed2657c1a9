package settle

import (
	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// ReplicasPath is the field that an autoscaler sets.
const ReplicasPath = "spec.replicas"

// leftToController says why Git need not learn of a field, if it need not. A
// field that the next sync would overwrite stays owed, whoever else sets it.
func (p *planner) leftToController(e *debt.Entry, owed v1alpha1.OwedField) string {
	if path, err := field.Parse(e.Path); err == nil && kind.IsToolMetadata(path) {
		return "Tools set this annotation."
	}
	silent := p.Git.absent() || p.Git.Known && field.At(p.Git.Manifest, e.Path) == nil
	if p.Git.Opaque {
		silent = owed.Baseline != nil && !debt.IsUnknown(owed.Baseline) && field.Load(owed.Baseline.Value) == nil
	}
	if silent && p.Autoscaled && e.Path == ReplicasPath {
		return "An autoscaler sets the replicas."
	}
	if !p.Git.Known || p.Git.Manifest == nil {
		return ""
	}
	application := p.Git.Snapshot.Application
	if !silent && !application.SyncsRespectIgnored {
		return ""
	}
	if application.Ignores(e.Latest().Spec.Object, gitops.Pointer(e.Path, p.Live.Object)) {
		return "The Application ignores differences in the field."
	}
	return ""
}
