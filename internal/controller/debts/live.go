package debts

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/debt"
)

func isSecret(ref v1alpha1.ObjectReference) bool { return ref.APIGroup == "" && ref.Kind == "Secret" }

func readLive(ctx context.Context, server client.Reader, ref v1alpha1.ObjectReference) settle.Live {
	if isSecret(ref) {
		return settle.Live{Unreadable: "glassgate never reads Secrets."}
	}
	ctx, cancel := context.WithTimeout(ctx, settle.LiveTimeout)
	defer cancel()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(ref.GroupVersionKind())
	switch err := server.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); {
	case err == nil:
		return settle.Live{Live: debt.Live{Object: object.Object, Version: ref.Version}}
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return settle.Live{Unreadable: fmt.Sprintf("The cluster does not serve %s at %s.", ref.Kind, object.GetAPIVersion())}
	case apierrors.IsNotFound(err):
		return settle.Live{Live: debt.Live{Version: ref.Version}}
	case apierrors.IsForbidden(err):
		return settle.Live{Unreadable: fmt.Sprintf("glassgate's controller may not read the kind %s. A ClusterRole labelled glassgate.dev/aggregate-to-controller=true would let it.", ref.Kind)}
	default:
		return settle.Live{Unreadable: "The object cannot be read now: " + err.Error(), Failure: fmt.Errorf("reading %s: %w", ref, err)}
	}
}

// autoscaled tells whether a HorizontalPodAutoscaler sets an object's replicas.
// If that cannot be found out, the answer is no, and they stay owed.
func (r *reconciler) autoscaled(ctx context.Context, object objectKey) bool {
	var autoscalers autoscalingv2.HorizontalPodAutoscalerList
	if object.Namespace == "" || r.server.List(ctx, &autoscalers, client.InNamespace(object.Namespace)) != nil {
		return false
	}
	return slices.ContainsFunc(autoscalers.Items, func(autoscaler autoscalingv2.HorizontalPodAutoscaler) bool {
		target := autoscaler.Spec.ScaleTargetRef
		version, err := schema.ParseGroupVersion(target.APIVersion)
		return err == nil && version.Group == object.APIGroup && target.Kind == object.Kind && target.Name == object.Name
	})
}
