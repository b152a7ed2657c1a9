package compat

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// validateCustomResource judges a manifest under the CRD that it will meet. The
// live object is read only if it could change the outcome.
func (g *gatherer) validateCustomResource(ctx context.Context, it *item, s *crdState, version string) error {
	next, err := s.next.Schema(version)
	if err != nil && s.next != s.live {
		return nil // the CRD is rejected
	} else if err != nil {
		return err
	}
	content := runtime.DeepCopyJSON(it.object.Object)
	unknownMetadata, metadataErrs := checkMetadata(content, it.facts.Namespace != "")
	it.facts.UnknownFields = slices.Concat(unknownMetadata, next.Prune(content))
	if storage, err := s.next.Schema(s.next.Storage()); err == nil && storage != next && !s.next.Webhook() {
		it.facts.UnstoredFields = slices.DeleteFunc(storage.PruneValues(runtime.DeepCopyJSON(content)), crd.InStatus)
	}
	errs := next.Validate(ctx, prepare(next, content))
	if from := liveVersion(s, version); from != "" && !predict.Recreates(it.facts.Apply) && (len(errs) > 0 || next.HasTransitionRules) {
		if err := g.readLive(ctx, it, s.live.Resource(from), next.HasTransitionRules); err != nil {
			return err
		}
	}
	if it.live != nil {
		errs = validateUpdate(ctx, it, s, next)
	}
	it.facts.Invalid = problemsOf(append(metadataErrs, errs...))
	return ctx.Err()
}

// liveVersion is the version at which the live object shows what it will hold
// at version, or "" if there is none.
func liveVersion(s *crdState, version string) string {
	switch {
	case s.live == nil || s.facts.Action == actionRecreate:
		return ""
	case s.live.Serves(version):
		return version
	case s.next.Webhook():
		return ""
	}
	return s.live.Preferred()
}

func checkMetadata(content map[string]any, namespaced bool) (unknown []string, errs field.ErrorList) {
	path := field.NewPath("metadata")
	metadata, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil || metadata == nil {
		return nil, field.ErrorList{field.Invalid(path, nil, "is not valid object metadata")}
	}
	metadata.Name, metadata.ManagedFields = cmp.Or(metadata.Name, metadata.GenerateName+"x7k2p"), nil
	content["metadata"].(map[string]any)["name"] = metadata.Name
	errs = metavalidation.ValidateObjectMeta(metadata, namespaced, metavalidation.NameIsDNSSubdomain, path)
	// The size of annotations has a fact of its own.
	return unknown, slices.DeleteFunc(errs, func(e *field.Error) bool {
		return e.Type == field.ErrorTypeTooLong && e.Field == "metadata.annotations"
	})
}

// prepare does to a request's object what the API server does before validation.
func prepare(s *crd.Schema, content map[string]any) map[string]any {
	s.Prune(content)
	s.Default(content)
	if s.StatusSubresource {
		delete(content, "status")
	}
	return content
}

// validateUpdate sorts the faults of a manifest whose object exists. It records
// the forbidden changes and the old faults, and returns the rest.
func validateUpdate(ctx context.Context, it *item, s *crdState, next *crd.Schema) field.ErrorList {
	merged := prepare(next, predict.Content(kind.FromSchema(it.object.GroupVersionKind(), next), it.live, it.object, it.facts.Apply))
	old := prepare(next, it.live.DeepCopy().Object)
	old["apiVersion"] = merged["apiVersion"]
	asNew := next.Validate(ctx, merged)

	// An update keeps the status, and rules may depend on it.
	if status, ok := it.live.Object["status"]; ok && (next.StatusSubresource || merged["status"] == nil) {
		kept := map[string]any{"status": runtime.DeepCopyJSONValue(status)}
		next.Prune(kept)
		if kept["status"] != nil {
			merged["status"], old["status"] = kept["status"], kept["status"]
		}
	}
	asUpdate := next.ValidateUpdate(ctx, merged, old)
	it.facts.Immutable = problemsOf(slices.DeleteFunc(crd.Without(asUpdate, asNew), func(e *field.Error) bool { return crd.InStatus(e.Field) }))

	var before field.ErrorList
	if live, err := s.live.Schema(it.live.GroupVersionKind().Version); err == nil {
		before = live.Validate(ctx, prepare(live, it.live.DeepCopy().Object))
	}
	forgiven := crd.Without(asNew, asUpdate)
	inherited := crd.Without(forgiven, crd.Without(forgiven, before))
	it.facts.AlreadyInvalid = problemsOf(inherited)
	return crd.Without(asNew, inherited)
}
