package compat

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/compat/internal/refusal"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/policies"
)

// restOfSync is what a dry run cannot see: the other objects that the sync applies or prunes.
type restOfSync struct {
	// byName has each object under its name, and a webhook configuration under those of its webhooks too.
	byName map[string][]neighbour
	byKind map[string][]neighbour
	// policy returns a live ValidatingAdmissionPolicy, or nil.
	policy func(name string) *unstructured.Unstructured
	// hasNewCRD tells whether the sync changes the CRD of a manifest first.
	hasNewCRD func(*item) bool
}

type neighbour struct {
	policies.Reference
	// item is nil for an object that is pruned.
	item    *item
	changes func() bool
}

func (g *gatherer) restOfSync(ctx context.Context) *restOfSync {
	rest := &restOfSync{byName: map[string][]neighbour{}, byKind: map[string][]neighbour{}, hasNewCRD: g.meetsNewCRD}
	rest.policy = func(name string) *unstructured.Unstructured { return g.dryRuns.policy(ctx, name) }
	add := func(n neighbour, names ...string) {
		rest.byKind[n.Kind] = append(rest.byKind[n.Kind], n)
		for _, name := range append(names, n.Name) {
			rest.byName[name] = append(rest.byName[name], n)
		}
	}
	for _, pruned := range g.Pruned {
		add(neighbour{Reference: pruned, changes: func() bool { return true }})
	}
	for _, it := range g.items {
		copied := *it // Its own goroutine may be writing its facts.
		add(neighbour{it.facts.Reference, it, sync.OnceValue(func() bool {
			if !copied.isRead && !copied.resource.Empty() {
				_ = g.readLive(ctx, &copied, copied.resource, false) // What cannot be read counts as changed.
			}
			return g.changes(&copied)
		})}, webhookNames(it.object)...)
	}
	return rest
}

func webhookNames(configuration *unstructured.Unstructured) (names []string) {
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		if name, ok := field.In(webhook, field.Keys("name")).(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// doubt says why a refusal need not hold for the sync, or is empty.
func (r *restOfSync) doubt(it *item, answer *refusal.Refusal) string {
	switch answer.Cause {
	case refusal.Caller:
		return "That is about the gate's own rights, and the sync has others."
	case refusal.Unanswered:
		return "That says nothing of the manifest."
	case refusal.NoNamespace:
		if r.firstChanged(it, r.ownNamespace(it)) != "" {
			return "This sync creates the namespace. Until then, admission cannot be asked."
		}
		return "No manifest before it creates the namespace, so the sync needs CreateNamespace=true. Until then, admission cannot be asked."
	case refusal.None, refusal.Invalid, refusal.Admission:
	}
	switch {
	case answer.Taken && (predict.Recreates(it.facts.Apply) || it.live != nil && it.facts.Apply.Force):
		return "The sync deletes the live object first, which may be the one that has it."
	case !answer.Taken && r.hasNewCRD(it):
		return "The sync changes its CRD first, and admission may change with that."
	}
	if cure := r.firstChanged(it, r.suspects(it, answer)); cure != "" {
		return "The sync also changes " + cure + ", which may cure that."
	}
	return ""
}

var nameLike = regexp.MustCompile(`[a-zA-Z0-9]([\w.-]*[a-zA-Z0-9])?`)

// suspects are the objects whose change could lift a refusal: those that it names, such
// as a policy, a quota or a missing service account, and those that steer admission unnamed.
func (r *restOfSync) suspects(it *item, answer *refusal.Refusal) []neighbour {
	if answer.Taken {
		return r.byKind["Service"]
	}
	inNamespace := func(n neighbour) bool { return n.Namespace == it.facts.Namespace }
	suspects := slices.Concat(r.ownNamespace(it), filter(r.byKind["LimitRange"], inNamespace),
		r.byKind["MutatingWebhookConfiguration"], r.byKind["MutatingAdmissionPolicy"], r.byKind["MutatingAdmissionPolicyBinding"])
	if answer.Policy != "" {
		if policy := r.policy(answer.Policy); policy != nil {
			parameters, _, _ := unstructured.NestedString(policy.Object, "spec", "paramKind", "kind")
			suspects = append(suspects, r.byKind[parameters]...)
		}
	}
	message := strings.ToLower(answer.Message)
	for _, word := range nameLike.FindAllString(answer.Message, -1) {
		// A Deployment and its Service often share a name, which the message gives for the one that is denied.
		suspects = append(suspects, filter(r.byName[word], func(n neighbour) bool {
			return word != it.facts.Name || n.Kind != it.facts.Kind && strings.Contains(message, strings.ToLower(n.Kind))
		})...)
	}
	return suspects
}

func (r *restOfSync) ownNamespace(it *item) []neighbour {
	return filter(r.byName[it.facts.Namespace], func(n neighbour) bool { return n.Kind == "Namespace" })
}

func filter(all []neighbour, keep func(neighbour) bool) []neighbour {
	return slices.DeleteFunc(slices.Clone(all), func(n neighbour) bool { return !keep(n) })
}

// firstChanged names the first that the sync changes no later than it applies an item.
func (r *restOfSync) firstChanged(it *item, suspects []neighbour) string {
	for _, n := range suspects {
		isLater := n.item != nil && gitops.ComesBefore(it.object, n.item.object)
		if n.item != it && !isLater && n.changes() {
			return n.ID()
		}
	}
	return ""
}

// readsCaller finds, in a policy's or a webhook's CEL, what depends on who writes.
var readsCaller = regexp.MustCompile(`\buserInfo\b|\bauthorizer\b`)

// doubtCaller says why a denial may be due to who the gate is, or is empty. A policy
// shows that in its text. For all else, the gate asks whether it may write the object as it is.
func (g *gatherer) doubtCaller(ctx context.Context, it *item, answer *refusal.Refusal) string {
	const maybe = " The sync writes as someone else, and may be let through."
	if answer.Policy != "" {
		if policy := g.dryRuns.policy(ctx, answer.Policy); policy != nil {
			if readsCaller.Match(field.Encode(policy.Object["spec"]).Raw) {
				return "The policy looks at who writes." + maybe
			}
			return ""
		}
	}
	if answer.Policy == "" && answer.Webhook == "" {
		return ""
	}
	if caller := g.dryRuns.caller(ctx); caller != "" && slices.Contains(strings.FieldsFunc(answer.Message, isOutsideName), caller) {
		return "The denial names the gate's user." + maybe
	}
	if answer.Webhook != "" && g.dryRuns.skipsCallers(ctx, answer.Webhook) {
		return "The webhook is called only for some who write." + maybe
	}
	if it.live != nil {
		if same := g.dryRuns.tryUnchanged(ctx, it.resource, it.live); same.Message == answer.Message {
			return "The gate is denied even a write that changes nothing." + maybe
		}
	}
	return ""
}

func isOutsideName(c rune) bool { return strings.ContainsRune(" \t\n\"'`,;()[]", c) }
