package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/flux"
)

// fluxNeeds are the rights without which a debt under Flux is not held as it should be, or never settles.
var fluxNeeds = map[string][]string{
	webhookName:    {"get kustomizations.kustomize.toolkit.fluxcd.io", "get helmreleases.helm.toolkit.fluxcd.io"},
	controllerName: {"list kustomizations.kustomize.toolkit.fluxcd.io", "list helmreleases.helm.toolkit.fluxcd.io", "list gitrepositories.source.toolkit.fluxcd.io"},
}

// checkFlux says nothing where there is no Flux.
func (d *Doctor) checkFlux(ctx context.Context) ([]Finding, error) {
	engine, err := flux.Connect(d.Config)
	if engine == nil {
		return nil, err
	}
	owners, err := engine.Owners(ctx)
	if err != nil {
		return nil, err
	}
	owners = slices.DeleteFunc(owners, func(o gitops.FluxOwner) bool { return o.Has("spec", "kubeConfig") })
	var problems []Finding
	for _, check := range []func(context.Context, []gitops.FluxOwner) ([]Finding, error){d.fluxRights, d.fluxTenants, d.fluxNamespaces} {
		findings, err := check(ctx, owners)
		if problems = append(problems, findings...); err != nil {
			return problems, err
		}
	}
	findings, _ := unless(problems, "The writes of Flux's %d Applications are held, those of tenants too.", len(owners))
	return append(findings, fluxNotes(owners)...), nil
}

func (d *Doctor) fluxRights(ctx context.Context, _ []gitops.FluxOwner) (problems []Finding, err error) {
	for _, account := range slices.Sorted(maps.Keys(fluxNeeds)) {
		for _, right := range fluxNeeds[account] {
			switch allowed, err := d.may(ctx, account, right); {
			case err != nil:
				return problems, err
			case !allowed:
				problems = append(problems, found(Broken, "%s may not %s.", account, right).fix("Install the chart again, with its ClusterRoles."))
			}
		}
	}
	return problems, nil
}

func (d *Doctor) fluxTenants(ctx context.Context, owners []gitops.FluxOwner) (problems []Finding, err error) {
	current, err := d.settings(ctx)
	if err != nil {
		return nil, err
	}
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	if err := d.Client.Get(ctx, client.ObjectKey{Name: configurationName}, &configuration); err != nil {
		return nil, client.IgnoreNotFound(err) // The check of the installation has said so.
	}
	knowsFlux := slices.ContainsFunc(configuration.Webhooks, func(entry admissionregistrationv1.MutatingWebhook) bool {
		return slices.ContainsFunc(entry.MatchConditions, func(c admissionregistrationv1.MatchCondition) bool {
			return strings.Contains(c.Expression, "fieldManager")
		})
	})
	if !knowsFlux {
		problems = append(problems, found(Broken, "The webhook configuration is of an earlier release, so the hold sees neither Flux's tenants nor its dry runs.").fix("Upgrade the chart."))
	}
	for _, o := range owners {
		if problem, is := judgeTenant(current.Identities, o); is {
			problems = append(problems, problem)
		}
	}
	return problems, nil
}

func judgeTenant(identities settings.Identities, o gitops.FluxOwner) (problem Finding, is bool) {
	user := userNamed(o.Tenant())
	if !o.Has("spec", "serviceAccountName") || identities.GitOps.Match(user) || identities.MayBeTenant(user) {
		return Finding{}, false
	}
	what := "it would undo emergency fixes"
	if identities.IsPerson(user) {
		what = "it is taken for a person, and denied"
	}
	return found(Broken, "The %s writes as %s, so %s.", gitops.Title(flux.ReferenceOf(o)), user.Name, what).fix("Add that to the chart's value identities.gitOps.users."), true
}

func (d *Doctor) fluxNamespaces(ctx context.Context, owners []gitops.FluxOwner) ([]Finding, error) {
	modes, err := d.modes(ctx)
	if err != nil {
		return nil, err
	}
	// Guarding Flux's own namespace is a choice.
	spared := slices.Concat(d.neverManaged(), d.Unguarded, []string{"flux-system"})
	unmanaged := map[string]bool{}
	for _, o := range owners {
		for _, member := range flux.InventoryOf(o) {
			namespace := member.Object.Namespace
			if mode, exists := modes[namespace]; exists && !isManaged(mode) && !slices.Contains(spared, namespace) {
				unmanaged[namespace] = true
			}
		}
	}
	if len(unmanaged) == 0 {
		return nil, nil
	}
	return only(found(Broken, "Flux deploys to namespaces that are not managed: %s.", some(slices.Sorted(maps.Keys(unmanaged)))).
		fix("Give them the label %s=%s in Git. For one that is meant to stay so, pass --unguarded NAMESPACE.", v1alpha1.LabelMode, v1alpha1.ModeWarn))
}

func fluxNotes(owners []gitops.FluxOwner) (notes []Finding) {
	var hazardous, uncounted []string
	for _, o := range owners {
		if o.Hazard() != "" {
			hazardous = append(hazardous, flux.ReferenceOf(o).String())
		}
		if o.IsTrue("Ready") && !o.Has("status", "inventory") {
			uncounted = append(uncounted, flux.ReferenceOf(o).String())
		}
	}
	if hazardous != nil {
		notes = append(notes, found(Note, "A deletion is not held under these, since a denial could make Flux delete more: %s.", some(hazardous)))
	}
	if uncounted != nil {
		notes = append(notes, found(Note, "These have no inventory, so Git settles none of their debts: %s.", some(uncounted)).fix("HelmReleases have one from Flux 2.8."))
	}
	return notes
}
