package compat

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/glassgate/glassgate/compat/internal/predict"
	"github.com/glassgate/glassgate/internal/kube/crd"
	fields "github.com/glassgate/glassgate/internal/kube/field"
)

// validateCustomResource judges a manifest as the API server would, under the CRD that it will meet.
func (g *gatherer) validateCustomResource(ctx context.Context, it *item, s *crdState, version string) error {
	next, err := s.next.Schema(version)
	if err != nil && s.next != s.live {
		return nil // the CRD is rejected
	} else if err != nil {
		return err
	}
	old, err := g.readAsNext(ctx, it, s, version)
	if err != nil {
		return err
	}
	merged, misfit := predict.Content(s.nextKinds()[version], old, it.object, it.facts.Apply)
	unknownMetadata, metadataErrs := checkMetadata(merged, it.facts.Namespace != "")
	pruned, prune := runtime.DeepCopyJSON(merged), next.PruneValues
	if predict.RefusesUnknownFields(it.facts.Apply) {
		prune = next.Prune // Even one that holds null is refused.
	}
	it.facts.UnknownFields = slices.Concat(unknownMetadata, prune(pruned))
	if storage, err := s.next.Schema(s.next.Storage()); err == nil && storage != next && !s.next.Webhook() {
		declared := runtime.DeepCopyJSON(it.object.Object)
		next.Prune(declared)
		it.facts.UnstoredFields = slices.DeleteFunc(storage.PruneValues(declared), crd.InStatus)
	}
	// Server-side apply prunes nothing, and so keeps a null where none is allowed.
	if !predict.IsServerSide(it.facts.Apply) || misfit != nil {
		merged = pruned
	}
	prepare(next, merged)
	var errs field.ErrorList
	if old == nil {
		errs = next.Validate(ctx, merged)
	} else {
		errs = validateUpdate(ctx, it, s, merged, old.Object)
	}
	it.facts.Invalid = problemsOf(append(metadataErrs, errs...))
	it.noteMisfit(misfit)
	it.noteSize(merged)
	return ctx.Err()
}

// readAsNext returns the live object as the API server will show it once the CRD is in, or nil.
func (g *gatherer) readAsNext(ctx context.Context, it *item, s *crdState, version string) (*unstructured.Unstructured, error) {
	from := liveVersion(s, version)
	if from == "" || predict.Recreates(it.facts.Apply) {
		return nil, nil
	}
	next, _ := s.next.Schema(version)
	matters := next.HasTransitionRules || predict.IsServerSide(it.facts.Apply) && len(s.next.Spec.Versions) > 1
	if err := g.readLive(ctx, it, s.live.Resource(from), matters); err != nil || it.live == nil {
		return nil, err
	}
	if s.next == s.live {
		return it.live, nil
	}
	return &unstructured.Unstructured{Object: s.next.View(it.live.Object, from, version)}, nil
}

// liveVersion is the version at which the live object shows best what it will hold
// at version, or "" if there is none.
func liveVersion(s *crdState, version string) string {
	switch {
	case s.live == nil || s.facts.Action == actionRecreate:
		return ""
	case s.next != s.live && !s.next.Webhook() && !s.live.Webhook() && len(s.live.Status.StoredVersions) == 1:
		return s.live.Preferred()
	case s.live.Serves(version):
		return version
	case s.next.Webhook():
		return ""
	}
	return s.live.Preferred()
}

// noteSize is for the kinds that etcd stores as JSON.
func (it *item) noteSize(merged map[string]any) {
	own := 0
	for key, value := range it.object.GetAnnotations() {
		own += len(key) + len(value)
	}
	it.facts.StoredBytes = len(fields.Encode(merged).Raw) + it.facts.AnnotationBytes - own
	if it.live != nil {
		it.facts.LiveBytes = len(fields.Encode(it.live.Object).Raw)
	}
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

// prepare does to a request's object what the API server does between pruning and validation.
func prepare(s *crd.Schema, content map[string]any) map[string]any {
	s.Default(content)
	if s.StatusSubresource {
		delete(content, "status")
	}
	return content
}

// validateUpdate sorts the faults of a manifest whose object exists. It records
// the forbidden changes and the old faults, and returns the rest.
func validateUpdate(ctx context.Context, it *item, s *crdState, merged, old map[string]any) field.ErrorList {
	next, _ := s.next.Schema(it.object.GroupVersionKind().Version)
	asNew := next.Validate(ctx, merged)

	// An update keeps the status, and rules may depend on it.
	if status, ok := old["status"]; ok && (next.StatusSubresource || merged["status"] == nil) {
		merged["status"] = status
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
