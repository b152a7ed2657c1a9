package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/flux"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/plugin/drift"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
)

func (s *session) flux() (*flux.Engine, error) {
	config, err := s.restConfig()
	if err != nil {
		return nil, err
	}
	engine, err := flux.Connect(config)
	if engine == nil && err == nil {
		err = errors.New("the cluster has no Flux")
	}
	return engine, err
}

func (s *session) fluxDrift(ctx context.Context, c *drift.Cluster, ref v1alpha1.ApplicationReference) ([]drift.Object, error) {
	engine, err := s.flux()
	if err != nil {
		return nil, err
	}
	capabilities, err := s.capabilities()
	if err != nil {
		return nil, err
	}
	head, err := engine.Head(ctx, ref, capabilities)
	if err != nil {
		return nil, fmt.Errorf("%w. Render it with flux build or helm template, and use -f", err)
	}
	objects := c.Application(ctx, &head.Head)
	for _, object := range head.LeftOut() {
		objects = append(objects, drift.Unknown(object, "it cannot be rendered: "+head.Unrendered[object]))
	}
	return objects, nil
}

// asFluxDoes gives a request the sources of one of Flux's Applications. If that cannot be read, it says so, and the folder counts by itself.
func (s *session) asFluxDoes(ctx context.Context, checkout *writeback.Checkout, ref v1alpha1.ApplicationReference, plain writeback.Request) (writeback.Request, bool) {
	request, err := s.fluxRequest(ctx, writeback.FluxCheckout{Checkout: checkout, Others: plain.Others}, ref)
	if err != nil {
		_, _ = fmt.Fprintln(s.ErrOut, text.Line(fmt.Sprintf("The folder is rendered without the spec of the %s: %v", gitops.Title(ref), err)))
	}
	request.Changes, request.AcceptEffects = plain.Changes, plain.AcceptEffects
	return request, err == nil
}

func (s *session) fluxRequest(ctx context.Context, checkout writeback.FluxCheckout, ref v1alpha1.ApplicationReference) (request writeback.Request, err error) {
	engine, err := s.flux()
	if err != nil {
		return request, err
	}
	if checkout.Applications, err = engine.List(ctx, time.Now()); err != nil {
		return request, err
	}
	own := slices.IndexFunc(checkout.Applications, func(a gitops.Application) bool { return a.Is(ref) })
	if own < 0 {
		return request, errors.New("it does not exist")
	}
	if checkout.Cluster, err = s.capabilities(); err != nil {
		return request, err
	}
	c, err := s.client()
	if err != nil {
		return request, err
	}
	checkout.ReadConfigMap = cluster.ConfigMaps(c)
	return checkout.Request(ctx, &checkout.Applications[own])
}

// removeWhatHelmLeaves takes out the fields that an emergency added to a HelmRelease's object,
// which no upgrade would. It returns the debt as it is after that.
func (s *session) removeWhatHelmLeaves(ctx context.Context, person v1alpha1.Person, debt *v1alpha1.Debt) (*v1alpha1.Debt, error) {
	if app := debt.Status.Application; app == nil || app.Kind != gitops.KindHelmRelease || debt.Status.Operation != v1alpha1.OperationUpdate {
		return debt, nil
	}
	added := debt.DeepCopy()
	added.Status.Fields = slices.DeleteFunc(added.Status.Fields, func(f v1alpha1.OwedField) bool { return f.Operation != v1alpha1.OperationCreate || f.Redacted })
	live, err := s.live(ctx, debt.CurrentObject())
	if err != nil || live == nil || !undoOf(added, live).writes() {
		return debt, nil //nolint:nilerr // One who may not read the object may still discard its debt.
	}
	removal := undoOf(added, live)
	if err := s.duringEmergency(ctx, person, debt, "", func() error { return s.write(ctx, removal) }); err != nil {
		return nil, fmt.Errorf("removing what was added, which Helm would leave: %w", err)
	}
	s.printf("Removed what was added, which Helm would leave:\n%s", s.debtDiff(removal.held))
	folded, err := s.awaitDebt(ctx, client.ObjectKeyFromObject(debt), settleWait, func(now *v1alpha1.Debt) bool {
		return !owes(now) || !now.Status.LastChange.Equal(debt.Status.LastChange)
	})
	return cmp.Or(folded, debt), err
}
