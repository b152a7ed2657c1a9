package webhook

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/debt"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/webhook/internal/hold"
)

// describeTimeout leaves most of the time for a record to storing it.
const describeTimeout = 750 * time.Millisecond

// describe makes the record of the call's write, with all that the hold will need to know.
func (c *call) describe(ctx context.Context) v1alpha1.EmergencyChangeSpec {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	write := c.write
	found := debt.Found{
		Kind: c.kinds.of(ctx, c.request, write.Object.GroupVersionKind()), Sealer: c.key.Sealer(c.settings.Redactor, write.Object),
		Object: write.Before, Owners: c.request.OldManaged.Owners(),
	}
	spec := write.Change(c.recordedFields(found.Kind), c.verdict.Under)
	found.Sealer.Sign(spec.Fields, write.Before, write.After)
	spec.FirstName = c.firstName(ctx)
	if write.Subresource == "scale" {
		parent := c.scales.parent(ctx, c.request, write)
		if parent == nil {
			spec.Baselines = debt.UnknownBaselines(spec.Fields)
			return spec
		}
		found.Object, found.Owners = parent.Object, apply.OwnersOf(parent.GetManagedFields())
		spec.Generation = parent.GetGeneration()
		spec.Application = gitops.LabelledBy(parent.GetLabels())
	}
	if write.Before != nil && spec.NotOwed == "" {
		spec.Baselines = found.Baselines(spec.Fields)
	}
	return spec
}

func (c *call) keepToBudget(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	if c.shrunk = c.budget.Fit(ctx, &c.change.Spec); c.shrunk {
		shrunkRecords.Inc()
	}
}

// recordedFields are the call's fields, with list items named as the schema
// tells them apart. Exemptions have been matched before, with no schema to read.
func (c *call) recordedFields(k *kind.Kind) []v1alpha1.FieldChange {
	fields, before := slices.Clone(c.fields), c.write.Before
	if c.write.Operation != v1alpha1.OperationUpdate || !k.HasSchema() || debt.RedactedPaths(fields) != nil {
		return fields
	}
	after := runtime.DeepCopyJSON(before)
	if field.Apply(after, fields...) != nil {
		return fields // Some are too large to keep.
	}
	return c.settings.Redactor.Diff(k.ListKeys, before, after, field.RecordLimit)
}

// firstName is that under which a generated object has a debt already, if its hash has changed since.
func (c *call) firstName(ctx context.Context) string {
	object := c.write.Object
	if _, generated := gitops.Unhashed(object); !generated {
		return ""
	}
	// After an error the change gets a debt of its own.
	open, _ := c.unsettled.Of(ctx, object)
	lineage := hold.Lineage(object, nil, open, false)
	if len(lineage) == 0 || debt.Subject(&lineage[0].Spec).Name == object.Name {
		return ""
	}
	return debt.Subject(&lineage[0].Spec).Name
}
