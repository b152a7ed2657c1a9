package decide

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// Exempt tells a write that passes whatever its fields are: it changes nothing
// that Git declares, or the operator has exempted it.
func (w *Write) Exempt(exemptions []settings.Exemption) bool {
	return w.undeclarable() || w.routine() || slices.ContainsFunc(exemptions, func(e settings.Exemption) bool {
		return len(e.Fields) == 0 && e.Applies(w.Person, w.Object)
	})
}

// undeclarable writes are filtered by the webhook configuration too.
func (w *Write) undeclarable() bool {
	switch w.Object.APIGroup {
	case "authentication.k8s.io", "authorization.k8s.io", "events.k8s.io", v1alpha1.GroupVersion.Group:
		return true
	}
	// What is posted to a subresource, such as an eviction or a token request, is not stored.
	return w.is("", "Event") || w.is("coordination.k8s.io", "Lease") || w.Subresource == "ephemeralcontainers" ||
		w.Subresource != "" && w.Operation != v1alpha1.OperationUpdate
}

func (w *Write) routine() bool {
	switch w.Operation {
	case v1alpha1.OperationDelete:
		return w.terminating() || w.is("", "Pod") && metav1.GetControllerOfNoCopy(w.Current()) != nil || w.isRun()
	case v1alpha1.OperationCreate:
		return w.isRun()
	default:
		return false
	}
}

// runsOf has, for each kind that is one run of something, the kinds that it can be a run of.
var runsOf = map[schema.GroupKind][]string{
	{Group: "batch", Kind: "Job"}:            {"CronJob"},
	{Group: "argoproj.io", Kind: "Workflow"}: {"CronWorkflow", "WorkflowTemplate"},
}

// isRun tells a Job of a CronJob's, or the like. Tools differ in all but the owner that they give it.
func (w *Write) isRun() bool {
	owners := runsOf[w.Object.GroupVersionKind().GroupKind()]
	return slices.ContainsFunc(w.Current().GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return slices.Contains(owners, owner.Kind) })
}

func (w *Write) terminating() bool { return w.Current().GetDeletionTimestamp() != nil }

// Fields lists what the write changes, in a size that fits a record. An update's
// harmless and exempt fields are left out, and one with no others is harmless.
func (w *Write) Fields(redactor field.Redactor, exemptions []settings.Exemption) []v1alpha1.FieldChange {
	fields := redactor.Diff(nil, w.Before, w.After, field.RecordLimit)
	if w.Operation != v1alpha1.OperationUpdate {
		return fields
	}
	fields = slices.DeleteFunc(fields, func(field v1alpha1.FieldChange) bool {
		return w.harmless(field.Path) || w.onlyRestarts(field) || w.onlyRespells(field.Path) || slices.ContainsFunc(exemptions, func(e settings.Exemption) bool {
			return e.Applies(w.Person, w.Object) && e.Covers(field.Path)
		})
	})
	if onlyTracking(fields) {
		return fields
	}
	return slices.DeleteFunc(fields, isTracking)
}

// Harmless tells whether a write with these fields needs no emergency.
func (w *Write) Harmless(fields []v1alpha1.FieldChange) bool {
	return w.Operation == v1alpha1.OperationUpdate && len(fields) == 0
}

// requests are the fields through which a controller is asked to act, by the
// API group that they work in. Those under "*" work in every group.
var requests = map[string][]string{
	"*": {
		annotationPath("reconcile.fluxcd.io/requestedAt"),
		annotationPath("reconcile.fluxcd.io/forceAt"),
		annotationPath("reconcile.fluxcd.io/resetAt"),
	},
	"argoproj.io": {
		annotationPath("argocd.argoproj.io/refresh"),
		annotationPath("argocd.argoproj.io/hydrate"),
		annotationPath("argocd.argoproj.io/application-set-refresh"),
		"operation",
		"spec.restartAt",
	},
	"external-secrets.io": {annotationPath("force-sync"), annotationPath("external-secrets.io/force-sync")},
	"postgresql.cnpg.io":  {annotationPath("cnpg.io/reloadedAt")},
	"kargo.akuity.io":     {annotationPath("kargo.akuity.io/refresh")},
	"kafka.strimzi.io":    {annotationPath("strimzi.io/restart"), annotationPath("strimzi.io/restart-task"), annotationPath("strimzi.io/restart-connector")},
	"core.strimzi.io":     {annotationPath("strimzi.io/manual-rolling-update")},
	"":                    {annotationPath("strimzi.io/manual-rolling-update")},
}

// restartKeys are the annotations with which tools restart a workload: kubectl, k9s,
// Lens, Argo CD and operators' plugins; Rancher; and OpenShift's console.
var restartKeys = []string{"kubectl.kubernetes.io/restartedAt", "cattle.io/timestamp", "openshift.openshift.io/restartedAt"}

// onlyRestarts tells a change to such an annotation, wherever the kind keeps its
// Pods' annotations. The maps that hold the first one come with it.
func (w *Write) onlyRestarts(change v1alpha1.FieldChange) bool {
	path, err := field.Parse(change.Path)
	if err != nil {
		return false
	}
	value := field.In(w.After, path)
	for change.Operation == v1alpha1.OperationCreate {
		fields, _ := value.(map[string]any)
		if len(fields) != 1 {
			break
		}
		for key, inner := range fields {
			path, value = append(path, field.Step{Key: key}), inner
		}
	}
	last := len(path) - 1
	return last > 0 && path[last-1].Key == "annotations" && slices.Contains(restartKeys, path[last].Key)
}

var modePath = field.Keys("metadata", "labels", v1alpha1.LabelMode).String()

func (w *Write) harmless(path string) bool {
	switch path {
	case "spec.unschedulable":
		return w.is("", "Node")
	case "metadata.finalizers":
		return w.terminating() && w.onlyRemoves("metadata", "finalizers")
	case "spec.finalizers":
		return w.is("", "Namespace") && w.terminating() && w.onlyRemoves("spec", "finalizers")
	case modePath:
		was, _ := Metadata(w.Before, "labels", v1alpha1.LabelMode)
		is, _ := Metadata(w.After, "labels", v1alpha1.LabelMode)
		return w.Object.Namespace == "" && was == v1alpha1.ModeWarn && is == v1alpha1.ModeEnforce
	}
	within := func(request string) bool { return field.Under(path, request) }
	return slices.ContainsFunc(requests["*"], within) || slices.ContainsFunc(requests[w.Object.APIGroup], within)
}

func (w *Write) onlyRemoves(list ...string) bool {
	before, _, _ := unstructured.NestedStringSlice(w.Before, list...)
	after, _, _ := unstructured.NestedStringSlice(w.After, list...)
	return !slices.ContainsFunc(after, func(item string) bool { return !slices.Contains(before, item) })
}
