package guard

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/receipt"
	"github.com/glassgate/glassgate/policies"
)

// How far into the API server's wait each step must have ended, in percent.
const (
	lookupsEnd = 30
	factsEnd   = 65
	rulesEnd   = 80
	recordEnd  = 95
)

func (g *guard) until(ctx context.Context, c *change, percent time.Duration) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, c.time.Add(g.Timeout*percent/100))
}

// hasReceipt is false too if the receipts cannot be read: the change is then checked.
func (g *guard) hasReceipt(ctx context.Context, c *change) bool {
	var receipts corev1.ConfigMap
	return c.next != nil && g.client.Get(ctx, client.ObjectKey{Namespace: g.Namespace, Name: receipt.ConfigMap}, &receipts) == nil &&
		receipt.Covers(receipts.Data, c.live.CustomResourceDefinition, c.next.CustomResourceDefinition, c.time)
}

// check runs the gate. Beside an error it returns what it found until then.
func (g *guard) check(ctx context.Context, c *change) ([]policies.Finding, error) {
	input, err := g.gather(ctx, c)
	if input == nil {
		return nil, err
	}
	if waivers := c.live.Annotations[compat.AnnotationWaivers]; c.next == nil && waivers != "" {
		input.Manifests = append(input.Manifests, c.live.stub(map[string]string{compat.AnnotationWaivers: waivers}).Object)
	}
	ctx, cancel := g.until(ctx, c, rulesEnd)
	defer cancel()
	// Waivers that cannot be read waive nothing. They must not switch the rules off.
	policy, configErr := g.currentPolicy()
	report, rulesErr := compat.Judge(ctx, input, policy)
	if rulesErr != nil && len(input.Manifests) > 0 {
		unstructured.RemoveNestedField(input.Manifests[0], "metadata", "annotations", compat.AnnotationWaivers)
		report, _ = compat.Judge(ctx, input, policy)
	}
	return report.Findings, errors.Join(err, configErr, rulesErr)
}

func (g *guard) gather(ctx context.Context, c *change) (*policies.Input, error) {
	ctx, cancel := g.until(ctx, c, factsEnd)
	defer cancel()
	select {
	case g.checks <- struct{}{}:
		defer func() { <-g.checks }()
	case <-ctx.Done():
		return nil, fmt.Errorf("other checks took up the time limit of %s", g.Timeout)
	}
	input, err := compat.Gather(ctx, g.cluster, c.sync())
	switch {
	case err == nil, ctx.Err() == nil:
	case input != nil && len(input.CRDs) > 0 && input.CRDs[0].Objects.Count > 0:
		err = fmt.Errorf("its objects are too many to finish within %s: only the first %d were checked", g.Timeout, input.CRDs[0].Objects.Count)
	default:
		err = fmt.Errorf("its objects could not be read within %s: they are too many, or the API server is slow", g.Timeout)
	}
	return input, err
}
