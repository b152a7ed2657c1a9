package doctor

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/internal/admission/woulddeny"
)

// A cluster does not say who deploys to it, so these go by name.
var (
	// deployingAccount matches the service accounts with which Argo CD and Flux apply manifests.
	deployingAccount = regexp.MustCompile(`application-controller$|^argocd-manager|^(kustomize|helm)-controller$|^flux-operator$`)
	// deployingUser matches a cloud identity, such as an IAM role, that is named after them.
	deployingUser = regexp.MustCompile(`(?i)(^|[^a-z])(argo-?cd|flux(cd)?)([^a-z]|$)`)
	// forPeople matches a name like that which is for the people who run them.
	forPeople  = regexp.MustCompile(`(?i)admin|viewer|readonly|argocd-server`)
	gitOpsTool = regexp.MustCompile(`argo|flux|gitops`)

	// deniedAsPerson matches a refusal by the entries that only people reach.
	deniedAsPerson = regexp.MustCompile(`"(enforce|labelled)(-open)?(\.plain)?\.glassgate\.dev" denied the request`)
)

// checkIdentities looks for a GitOps controller that the webhook does not know for one.
func (d *Doctor) checkIdentities(ctx context.Context) ([]Finding, error) {
	current, err := d.settings(ctx)
	if err != nil {
		return nil, err
	}
	candidates, err := d.gitOpsCandidates(ctx)
	if err != nil {
		return nil, err
	}
	var problems []Finding
	names := slices.Sorted(maps.Keys(candidates))
	for _, name := range names {
		if problem, is := judgeIdentity(current.Identities, candidates[name]); is {
			problems = append(problems, problem)
		}
	}
	for i := range d.argo.applications {
		application := &d.argo.applications[i]
		if state := application.Status.OperationState; state != nil && state.Phase != "Succeeded" && deniedAsPerson.MatchString(state.Message) {
			problems = append(problems, found(Broken, "The last sync of %s was denied, because Argo CD is taken for a person.", application.Reference()).
				fix("Add its user name to identities.gitOps.users, and sync again. The webhook's audit lines show the name: %s",
					d.commandHere("logs", "-l", "app.kubernetes.io/component=webhook", "--tail=100")))
		}
	}
	if len(names) == 0 && problems == nil {
		return only(found(Note, "No identity of Argo CD or Flux was found by name.").
			fix("If one deploys from another cluster, check its user name with --gitops-user NAME."))
	}
	return unless(problems, "Known as GitOps: %s.", some(names))
}

func judgeIdentity(identities settings.Identities, user v1alpha1.Person) (problem Finding, is bool) {
	if identities.GitOps.Match(user) {
		return Finding{}, false
	}
	problem = found(Broken, "%s is not known as GitOps, so it would undo emergency fixes.", user.Name)
	if identities.IsPerson(user) {
		problem = found(Broken, "%s would be taken for a person, so enforce mode would deny its syncs.", user.Name)
	}
	problem = problem.fix("Add it to the chart's value identities.gitOps.users.")
	if user.Groups == nil && len(identities.GitOps.Groups) > 0 {
		// Only its own requests show a user's groups.
		problem.Status = Note
		problem.Fix = "That is so only if it is in none of identities.gitOps.groups. " + problem.Fix
	}
	return problem, true
}

// gitOpsCandidates are the users whom the caller names, who have a cluster role, or whom warn mode has met.
func (d *Doctor) gitOpsCandidates(ctx context.Context) (map[string]v1alpha1.Person, error) {
	candidates := map[string]v1alpha1.Person{}
	add := func(user v1alpha1.Person) { candidates[user.Name] = user }
	for _, name := range d.GitOpsUsers {
		add(userNamed(name))
	}
	var bindings rbacv1.ClusterRoleBindingList
	if err := d.Client.List(ctx, &bindings); err != nil {
		return nil, err
	}
	for _, binding := range bindings.Items {
		for _, subject := range binding.Subjects {
			if user, deploys := deployer(subject); deploys {
				add(user)
			}
		}
	}
	var stored corev1.ConfigMap
	if err := d.get(ctx, woulddeny.ConfigMap, &stored); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	tally, _ := woulddeny.Decode(stored.Data) // The webhook replaces a damaged one.
	for _, entry := range tally.Entries {
		// An engine syncs often, so one that has not been seen since yesterday is gone.
		if count, _, _ := entry.Days.Since(d.Now().AddDate(0, 0, -1)); count > 0 && NamedAfterGitOps(entry.Person) {
			add(userNamed(entry.Person))
		}
	}
	return candidates, nil
}

func deployer(subject rbacv1.Subject) (v1alpha1.Person, bool) {
	if subject.Kind == rbacv1.ServiceAccountKind {
		return serviceAccount(subject.Namespace, subject.Name),
			deployingAccount.MatchString(subject.Name) && gitOpsTool.MatchString(subject.Namespace+subject.Name)
	}
	return userNamed(subject.Name), subject.Kind == rbacv1.UserKind && NamedAfterGitOps(subject.Name)
}

// NamedAfterGitOps tells a user who is likely to be Argo CD or Flux. A mail domain does not count: it names an employer or a cloud project.
func NamedAfterGitOps(user string) bool {
	name, _, _ := strings.Cut(user, "@")
	return deployingUser.MatchString(name) && !forPeople.MatchString(name) && !strings.HasPrefix(name, "system:")
}

func userNamed(name string) v1alpha1.Person {
	rest, isAccount := strings.CutPrefix(name, "system:serviceaccount:")
	if namespace, account, whole := strings.Cut(rest, ":"); isAccount && whole {
		return serviceAccount(namespace, account)
	}
	return v1alpha1.Person{Name: name}
}
