package webhook

import (
	"context"
	"errors"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/webhook/internal/decide"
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
		c.askPolicy(ctx)
	}
	if c.verdict.Denial != nil && c.write.Operation == v1alpha1.OperationCreate {
		c.allowRecreation(lookup)
	}
}

func (c *call) askPolicy(ctx context.Context) {
	denial, err := c.policy.check(ctx, c.verdict.Under, c.write, c.fields)
	if c.unchecked = errors.Join(c.unchecked, err); denial != nil {
		c.verdict = decide.Verdict{Denial: denial}
	}
}

// lookUp returns the recent emergencies. Those that would permit the write, or
// that its reason has opened at any time, are as the API server has them now.
func (c *call) lookUp(ctx context.Context) ([]v1alpha1.Emergency, error) {
	emergencies, err := c.leases.Recent(ctx, c.home())
	reread := map[string]bool{}
	next := func() string {
		for _, name := range c.write.Evidence(emergencies) {
			if !reread[name] {
				return name
			}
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

// judgeRepeatedReason is for a harmless write, and tells whether it has a verdict all the
// same. Someone who gives the reason that an object has already joins its incident, or is told why not.
func (c *call) judgeRepeatedReason(ctx, lookup context.Context) bool {
	reason, repeated := c.write.RepeatedReason()
	if !repeated {
		return false
	}
	var err error
	if c.emergencies, err = c.lookUp(lookup); err != nil {
		return false
	}
	denial := c.write.Judge(c.home(), c.emergencies).Denial
	if denial == nil {
		return false
	}
	joining := c.write.Join(c.home(), reason, c.emergencies)
	if joining == nil {
		c.warnings = slices.Concat([]string{"The reason is unchanged, so this opens no emergency."}, denial.What[1:], denial.WayOut)
		return false
	}
	c.verdict = decide.Verdict{Under: joining, Opens: true}
	c.askPolicy(ctx)
	return true
}
