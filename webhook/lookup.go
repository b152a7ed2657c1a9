package webhook

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/store"
)

const unknownReason = "(unknown: the emergencies could not be read)"

// judge sets the verdict. Lookups have their own, shorter context.
func (c *call) judge(ctx, lookup context.Context) {
	if c.unchecked == nil {
		c.emergencies, c.unchecked = c.lookUp(lookup)
	}
	if c.unchecked == nil {
		c.verdict = c.write.Judge(c.home(), c.emergencies)
	} else {
		c.verdict = c.guess()
	}
	if c.verdict.Under != nil {
		denial, err := c.policy.check(ctx, c.verdict.Under, c.write, c.fields)
		if c.unchecked = errors.Join(c.unchecked, err); denial != nil {
			c.verdict = decide.Verdict{Denial: denial}
		}
	}
	if c.verdict.Denial != nil && c.write.Operation == v1alpha1.OperationCreate {
		c.allowRecreation(lookup)
	}
}

// lookUp returns the recent emergencies. Those that would permit the write, or
// that its reason has opened at any time, are as the API server has them now.
func (c *call) lookUp(ctx context.Context) ([]v1alpha1.Emergency, error) {
	emergencies, err := c.leases.Recent(ctx, c.home())
	reread := map[string]bool{}
	next := func() string {
		if reason, given := c.write.Reason(); given && len(reread) == 0 {
			return c.write.Object.EmergencyName(reason)
		}
		if permit := c.write.Permit(emergencies, c.write.Time); permit != nil && !reread[permit.Name] {
			return permit.Name
		}
		return ""
	}
	for name := next(); name != "" && err == nil; name = next() {
		reread[name] = true
		emergencies, err = c.leases.Reread(ctx, emergencies, client.ObjectKey{Namespace: c.home(), Name: name})
	}
	return emergencies, err
}

// guess is the verdict when the emergencies cannot be read. A write that could
// have been denied is recorded as if one were open.
func (c *call) guess() decide.Verdict {
	verdict := c.write.Judge(c.home(), c.leases.Seen(c.home()))
	if _, given := c.write.Reason(); verdict.Under != nil || given || c.mode != enforce {
		return verdict
	}
	return decide.Verdict{Under: &v1alpha1.Emergency{Spec: v1alpha1.EmergencySpec{Reason: unknownReason}}}
}

// allowRecreation lifts any denial of the second half of kubectl replace --force.
func (c *call) allowRecreation(ctx context.Context) {
	emergency := c.write.Permit(c.emergencies, c.write.Time.Add(-decide.RecreateGrace))
	if emergency == nil {
		return
	}
	history, err := c.changes.History(ctx, c.write.Object)
	if c.unchecked = errors.Join(c.unchecked, err); err != nil || c.write.Recreates(history) {
		c.verdict = decide.Verdict{Under: emergency}
	}
}

// repeatedReason warns someone who gives the reason that an object has already,
// as a colleague does who pastes the same command. The write changes nothing.
func (c *call) repeatedReason(ctx context.Context) (warnings []string) {
	_, present := decide.Metadata(c.write.After, "annotations", v1alpha1.AnnotationEmergency)
	if !c.harmless || !present || c.request.FieldManager != "kubectl-annotate" || len(field.Diff(c.write.Before, c.write.After)) > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, store.LookupTimeout)
	defer cancel()
	emergencies, err := c.lookUp(ctx)
	if denial := c.write.Judge(c.home(), emergencies).Denial; err == nil && denial != nil {
		return slices.Concat([]string{"The reason is unchanged, so this opens no emergency."}, denial.What[1:], denial.WayOut)
	}
	return nil
}
