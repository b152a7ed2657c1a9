package decide

import (
	"regexp"
	"slices"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
)

var (
	helmName = regexp.MustCompile(`^sh\.helm\.release\.v1\..+\.v\d+$`)

	// An engine adds these as it applies, so Git never has them. kubectl apply and replace drop them.
	addedByEngines = append(labelPaths(slices.Concat(gitops.FluxLabels, []string{gitops.OwnTrackingLabel})),
		annotationPath(gitops.TrackingAnnotation), annotationPath("argocd.argoproj.io/installation-id"))
	trackingLabel = field.Keys("metadata", "labels", gitops.TrackingLabel).String()
)

// notOwed says why Git need not learn of the write, or is empty if it must.
func (w *Write) notOwed(fields []v1alpha1.FieldChange) string {
	owner, owned := w.owner()
	// An ApplicationSet can be told to leave a change alone, and it is then deployed without Git.
	_, generated := w.generator()
	switch {
	case w.helmRelease() != "":
		return "it is Helm's record of a release"
	case owned && !generated:
		return "it is controlled by " + owner.String()
	case w.is("", "Pod"), w.is("batch", "Job"):
		return "it is a " + w.Object.Kind
	case w.Operation == v1alpha1.OperationUpdate && onlyTracking(fields):
		return "the GitOps engine sets these marks"
	}
	return ""
}

// isTracking counts only the loss of the label, since charts set that one too.
func isTracking(field v1alpha1.FieldChange) bool {
	return slices.Contains(addedByEngines, field.Path) || field.Path == trackingLabel && field.Operation == v1alpha1.OperationDelete
}

func onlyTracking(fields []v1alpha1.FieldChange) bool {
	return !slices.ContainsFunc(fields, func(field v1alpha1.FieldChange) bool { return !isTracking(field) })
}

func annotationPath(key string) string {
	return field.Keys("metadata", "annotations", key).String()
}

func labelPaths(keys []string) (paths []string) {
	for _, key := range keys {
		paths = append(paths, field.Keys("metadata", "labels", key).String())
	}
	return paths
}
