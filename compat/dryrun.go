package compat

import (
	"context"
	"encoding/json"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/compat/internal/refusal"
	"github.com/glassgate/glassgate/internal/admission/gatetrial"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/cluster"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

// dryRunner sends what a sync would, as dry runs, where the caller has the right.
type dryRunner struct {
	client *cluster.Client
	// answers keeps what is asked only once.
	answers sync.Map
}

// once returns the first answer to a question, which any comparable value names.
func once[T any](d *dryRunner, question any, ask func() T) T {
	answer, _ := d.answers.LoadOrStore(question, sync.OnceValue(ask))
	return answer.(func() T)()
}

type right struct {
	verb      string
	resource  schema.GroupResource
	namespace string
}

// may asks about all namespaces first, which settles it for most callers.
func (d *dryRunner) may(ctx context.Context, r right) bool {
	if r.namespace != "" && d.may(ctx, right{r.verb, r.resource, ""}) {
		return true
	}
	return once(d, r, func() bool {
		allowed, _ := d.client.May(ctx, r.verb, r.resource, r.namespace) // With no answer there is no dry run.
		return allowed
	})
}

// mayTry tells whether it is worth reading an object for a dry run. For a CRD, the right to update will do.
func (d *dryRunner) mayTry(ctx context.Context, it *item) bool {
	resource := it.resource.GroupResource()
	return d.may(ctx, right{"patch", resource, it.facts.Namespace}) || it.resource == cluster.CRDs && d.may(ctx, right{"update", resource, ""})
}

// try applies a manifest over a live object, or over none. It returns nil if it has no way to.
func (d *dryRunner) try(ctx context.Context, resource schema.GroupVersionResource, live, manifest *unstructured.Unstructured, options policies.Apply) *refusal.Refusal {
	manifest = manifest.DeepCopy()
	_ = field.Set(manifest.Object, field.Keys("metadata", "annotations", gatetrial.Annotation), "true", nil) // Bad metadata is refused anyway.
	write := cluster.Write{
		Resource: resource, Namespace: manifest.GetNamespace(), Name: manifest.GetName(),
		Manager: predict.Manager(live, manifest, options), Strict: predict.RefusesUnknownFields(options),
	}
	may := func(verb string) bool { return d.may(ctx, right{verb, resource.GroupResource(), write.Namespace}) }
	k := kind.Of(manifest.GroupVersionKind())
	isServerSide := predict.IsServerSide(options) && !predict.Recreates(options) && may("patch")
	var err error
	switch {
	case isServerSide && write.Name != "" && (live != nil || may("create")):
		write.Verb, write.PatchType, write.Body = "patch", types.ApplyPatchType, field.Encode(manifest.Object).Raw
	case live == nil:
		created, _ := predict.Merge(k, nil, manifest, options)
		unstructured.RemoveNestedField(created, "metadata", "resourceVersion")
		write.Verb, write.Body = "create", field.Encode(created).Raw
	case options.Replace || !may("patch"):
		updated, _ := predict.Merge(k, live, manifest, options)
		_ = field.Set(updated, field.Keys("metadata", "resourceVersion"), live.GetResourceVersion(), nil)
		write.Verb, write.Body = "update", field.Encode(updated).Raw
	default:
		write.Verb = "patch"
		write.PatchType, write.Body, err = apply.Patch(k, live.Object, manifest.Object)
	}
	if !may(write.Verb) {
		return nil
	} else if err != nil {
		return new(refusal.Of(err))
	}
	return new(refusal.Of(d.client.DryRun(ctx, write)))
}

// tryUnchanged writes an object as it is, but for the gate's mark.
func (d *dryRunner) tryUnchanged(ctx context.Context, resource schema.GroupVersionResource, live *unstructured.Unstructured) refusal.Refusal {
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{gatetrial.Annotation: "true"}}}
	return refusal.Of(d.client.DryRun(ctx, cluster.Write{
		Verb: "patch", Resource: resource, Namespace: live.GetNamespace(), Name: live.GetName(),
		PatchType: types.MergePatchType, Body: field.Encode(patch).Raw, Manager: "glassgate-compat",
	}))
}

// caller is the gate's user name, or "".
func (d *dryRunner) caller(ctx context.Context) string {
	return once(d, "caller", func() string {
		name, _ := d.client.Caller(ctx)
		return name
	})
}

// policy is a ValidatingAdmissionPolicy, or nil if it cannot be read.
func (d *dryRunner) policy(ctx context.Context, name string) *unstructured.Unstructured {
	return once(d, "policy "+name, func() *unstructured.Unstructured {
		policy, _ := d.client.Get(ctx, admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies"), "", name)
		return policy
	})
}

// skipsCallers tells whether a webhook's conditions are known to look at who writes.
func (d *dryRunner) skipsCallers(ctx context.Context, name string) bool {
	return once(d, "webhook "+name, func() (skips bool) {
		for _, resource := range []string{"validatingwebhookconfigurations", "mutatingwebhookconfigurations"} {
			_ = d.client.List(ctx, admissionv1.SchemeGroupVersion.WithResource(resource), func(raw []byte) {
				var configuration admissionv1.ValidatingWebhookConfiguration // The two kinds share what is read here.
				_ = json.Unmarshal(raw, &configuration)
				for _, webhook := range configuration.Webhooks {
					skips = skips || webhook.Name == name && readsCaller.Match(field.Encode(webhook.MatchConditions).Raw)
				}
			})
		}
		return skips
	})
}
