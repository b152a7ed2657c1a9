package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/discovery"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/sync"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/flux"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/policies"
)

// fluxScan checks the next reconcile of Flux's Applications.
type fluxScan struct {
	*scan
	engine  *flux.Engine
	cluster render.Cluster
	c       connection
}

// connectFlux returns nil if the cluster has no Flux.
func (s *scan) connectFlux() (*fluxScan, error) {
	f := &fluxScan{scan: s}
	var err error
	if f.c.config, _, err = s.argo.cluster.connect(); err != nil {
		return nil, err
	}
	if f.engine, err = flux.Connect(f.c.config); f.engine == nil {
		return nil, err
	}
	if f.c.reader, err = sync.NewReader(f.c.config); err != nil {
		return nil, err
	}
	served, err := discovery.NewDiscoveryClientForConfig(f.c.config)
	if err == nil {
		f.cluster, err = render.Discover(served)
	}
	return f, err
}

func unchecked(object, why string) policies.Finding {
	return policies.Finding{
		Rule: "not-provable", Severity: policies.Warn, Object: object, Message: "Not checked: " + why,
		Fix: "Render it yourself, with flux build or helm template, and pass that to glassgate-compat check.",
	}
}

// run checks those that are named, or with none all.
func (f *fluxScan) run(cmd *cobra.Command, refs []v1alpha1.ApplicationReference, policy compat.Policy) (findings []policies.Finding, err error) {
	if f.revision != "" {
		return []policies.Finding{unchecked("Flux", "--revision is for Argo CD. Flux has only the revisions that it tracks.")}, nil
	}
	if refs == nil {
		if refs, err = f.all(cmd.Context()); err != nil {
			return []policies.Finding{unchecked("Flux", err.Error())}, nil
		}
	}
	var failures []error
	for i, ref := range refs {
		result := f.check(cmd, ref, policy)
		say(cmd, "[%d/%d] %s: %s", i+1, len(refs), ref, result.Verdict)
		for _, finding := range result.Findings {
			finding.Message += "\nIn the " + gitops.Title(ref) + "."
			findings = append(findings, finding)
		}
		if result.Error != "" {
			failures = append(failures, fmt.Errorf("%s: %s", ref, result.Error))
		}
	}
	say(cmd, "%s of Flux's.", counted(len(refs), "Application"))
	return findings, errors.Join(failures...)
}

func (f *fluxScan) all(ctx context.Context) (refs []v1alpha1.ApplicationReference, err error) {
	applications, err := f.engine.List(ctx, time.Now())
	for _, application := range applications {
		if application.Here {
			refs = append(refs, application.Ref)
		}
	}
	return refs, err
}

func (f *fluxScan) check(cmd *cobra.Command, ref v1alpha1.ApplicationReference, policy compat.Policy) *compat.Report {
	head, err := f.engine.Head(cmd.Context(), ref, f.cluster)
	switch {
	case errors.Is(err, gitops.ErrForbidden):
		return compat.NewReport(nil, err)
	case err != nil:
		return compat.NewReport([]policies.Finding{unchecked(ref.String(), err.Error())}, nil)
	}
	result, err := f.plan.check(cmd, f.c, sync.NewPlan(head.Sync()), policy)
	if result == nil {
		return compat.NewReport(nil, err)
	}
	findings := slices.Clone(result.Findings)
	for _, object := range head.LeftOut() {
		findings = append(findings, unchecked(object.String(), head.Unrendered[object]+"."))
	}
	return compat.NewReport(findings, err)
}
