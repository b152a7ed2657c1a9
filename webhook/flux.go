package webhook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/webhook/internal/decide"
	"github.com/glassgate/glassgate/webhook/internal/review"
)

// looksLikeFlux is for the requests of Flux's that name no field manager: a deletion, and Helm's record of a release.
func looksLikeFlux(request *review.Request) bool {
	if request.Operation != admissionv1.Delete {
		return isReleaseRecord(request.Object)
	}
	labels := (&unstructured.Unstructured{Object: request.OldObject}).GetLabels()
	return slices.ContainsFunc(gitops.FluxLabels, func(key string) bool { return labels[key] != "" })
}

// fluxOwnerOf goes by the live object's labels first, since the writer chooses the others.
func fluxOwnerOf(write *decide.Write) *v1alpha1.ApplicationReference {
	return cmp.Or(gitops.LabelledBy(write.Current().GetLabels()), gitops.LabelledBy((&unstructured.Unstructured{Object: write.After}).GetLabels()))
}

func (w *webhook) readOwner(ctx context.Context, ref v1alpha1.ApplicationReference) (gitops.FluxOwner, error) {
	object, err := w.objects.Resource(gitops.FluxResources[ref.Kind]).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	return gitops.FluxOwner{Unstructured: object}, err
}

// judgeWriter tells whether a write is by the account that deploys the object, and what a denial could cost.
func (w *webhook) judgeWriter(ctx context.Context, request *review.Request, write *decide.Write) (byOwner bool, hazard string) {
	// Argo CD's accounts are GitOps identities too, and never deploy for Flux.
	byController := w.settings.Identities.GitOps.Match(request.User) && !strings.Contains(request.User.Name, "argocd")
	ref := fluxOwnerOf(write)
	if ref == nil {
		return byController, ""
	}
	owner, err := w.readOwner(ctx, *ref)
	switch {
	case apierrors.IsNotFound(err):
		return byController, ""
	case err != nil:
		return byController, fmt.Sprintf("the %s could not be read, and may delete something when a write is denied", gitops.Title(*ref))
	case owner.Hazard() != "":
		hazard = fmt.Sprintf("of the %s: %s", gitops.Title(*ref), owner.Hazard())
	}
	return byController && !owner.Has("spec", "serviceAccountName") || request.User.Name == owner.Tenant(), hazard
}

// fluxWarning tells a person who deletes one of Flux's objects what will come of that.
func (c *call) fluxWarning(ctx context.Context) string {
	ref := fluxOwnerOf(c.write)
	if ref == nil || c.write.Operation != v1alpha1.OperationDelete || c.change.Spec.NotOwed != "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	switch owner, err := c.readOwner(ctx, *ref); {
	case err != nil:
		return ""
	case owner.Hazard() != "":
		return text.Line(fmt.Sprintf("THIS DELETION IS NOT HELD. The %s will create it again, and is not stopped, because %s. To keep it away, suspend that or change Git.", gitops.Title(*ref), owner.Hazard()))
	default:
		return text.Line(fmt.Sprintf("The %s will fail at this object, and deploy nothing after it, until Git drops the object or you discard the debt.", gitops.Title(*ref)))
	}
}
