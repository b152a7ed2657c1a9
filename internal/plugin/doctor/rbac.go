package doctor

import (
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// needs has a right out of each rule that an account cannot work without, as "VERB RESOURCE.GROUP/SUBRESOURCE".
var needs = []struct {
	account string
	rights  []string
}{
	{webhookName, []string{
		"watch emergencies.glassgate.dev", "list emergencies.glassgate.dev", "create emergencies.glassgate.dev",
		"list emergencychanges.glassgate.dev", "create emergencychanges.glassgate.dev", "patch emergencychanges.glassgate.dev/status",
		"create events", "get deployments.apps", "get customresourcedefinitions.apiextensions.k8s.io",
	}},
	{controllerName, []string{
		"watch emergencies.glassgate.dev", "watch emergencychanges.glassgate.dev", "patch emergencychanges.glassgate.dev/status",
		"create debts.glassgate.dev", "update debts.glassgate.dev/status", "create events", "get deployments.apps",
	}},
}

func (d *Doctor) checkRBAC(ctx context.Context) ([]Finding, error) {
	var problems []Finding
	for _, need := range needs {
		var lacks []string
		for _, right := range need.rights {
			if allowed, err := d.may(ctx, need.account, right); err != nil {
				return problems, err
			} else if !allowed {
				lacks = append(lacks, right)
			}
		}
		if lacks != nil {
			problems = append(problems, found(Broken, "The service account %s may not: %s.", need.account, some(lacks)).fix(reinstall))
		}
		if allowed, err := d.may(ctx, need.account, "list secrets"); err != nil {
			return problems, err
		} else if allowed {
			problems = append(problems, found(Broken, "The service account %s may list every Secret, which the chart never grants.", need.account).
				fix("Find the binding, or the role aggregated to view, that grants it: %s", d.command("get", "clusterrolebindings", "-o", "wide")))
		}
	}
	var edit rbacv1.ClusterRole
	if err := d.Client.Get(ctx, client.ObjectKey{Name: "edit"}, &edit); client.IgnoreNotFound(err) != nil {
		return problems, err
	}
	if !slices.ContainsFunc(edit.Rules, opensEmergencies) {
		problems = append(problems, found(Broken, "People with the edit role may not open an emergency with the plugin.").fix(reinstall))
	}
	return unless(problems, "Both service accounts have their rights, and neither may list Secrets.")
}

func opensEmergencies(rule rbacv1.PolicyRule) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	return has(rule.APIGroups, v1alpha1.GroupVersion.Group) && has(rule.Resources, "emergencies") && has(rule.Verbs, "create")
}

// may asks the API server whether one of glassgate's service accounts has a right in all namespaces.
func (d *Doctor) may(ctx context.Context, account, right string) (bool, error) {
	verb, rest, _ := strings.Cut(right, " ")
	rest, subresource, _ := strings.Cut(rest, "/")
	resource, user := schema.ParseGroupResource(rest), serviceAccount(d.Namespace, account)
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Name, Groups: user.Groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource},
	}}
	err := d.Client.Create(ctx, review)
	return review.Status.Allowed, err
}

func serviceAccount(namespace, name string) v1alpha1.Person {
	return v1alpha1.Person{
		Name:   "system:serviceaccount:" + namespace + ":" + name,
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"},
	}
}
