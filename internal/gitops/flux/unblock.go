package flux

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// push is what an owner needs to get over the hold. The words are the flags of flux reconcile.
type push struct {
	wanted bool
	// flags has force for a new upgrade, and reset for more retries.
	flags []string
}

func pushFor(o gitops.FluxOwner, release gitops.Release) push {
	switch healsItself := applicationOf(o).SelfHeal; {
	case o.Has("spec", "suspend"):
		return push{}
	case o.GetKind() == gitops.KindHelmRelease && release.Held && o.Condition("Released")["status"] == "False":
		return push{true, []string{"force", "reset"}}
	case release.Discarded && !healsItself:
		return push{true, []string{"force"}}
	}
	return push{wanted: release.Discarded || release.Held && !o.IsTrue("Ready")}
}

// Unblock implements gitops.Engine. Without the right to patch the owner, it gives the command where one is needed.
func (e *Engine) Unblock(ctx context.Context, ref v1alpha1.ApplicationReference, release *gitops.Release) (gitops.Progress, error) {
	done := gitops.Progress{State: gitops.NothingToDo}
	if release == nil {
		return done, nil
	}
	o, err := e.get(ctx, ref)
	if err != nil {
		return gitops.Progress{}, err
	}
	needed := pushFor(o, *release)
	if !needed.wanted {
		return done, nil
	}
	now := time.Now().UTC().Format(time.RFC3339Nano)
	annotations := map[string]any{"reconcile.fluxcd.io/requestedAt": now}
	command := fmt.Sprintf("flux reconcile %s %s -n %s", strings.ToLower(ref.Kind), ref.Name, ref.Namespace)
	for _, flag := range needed.flags {
		annotations["reconcile.fluxcd.io/"+flag+"At"] = now
		command += " --" + flag
	}
	patch := field.Encode(map[string]any{"metadata": map[string]any{"annotations": annotations}}).Raw
	_, err = e.client.Resource(gitops.FluxResources[ref.Kind]).Namespace(ref.Namespace).Patch(ctx, ref.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	switch {
	case apierrors.IsForbidden(err) && needed.flags == nil:
		done.Message = "Git's version comes back at Flux's next reconcile. To have it now: " + command
		return done, nil
	case apierrors.IsForbidden(err):
		return gitops.Progress{State: gitops.SyncRefused, Message: "Flux will not apply Git's version by itself. Run: " + command}, nil
	case err != nil:
		return gitops.Progress{}, fmt.Errorf("asking the %s to reconcile: %w", gitops.Title(ref), err)
	}
	return gitops.Progress{State: gitops.SyncStarted, Message: "Asked the " + gitops.Title(ref) + " to reconcile."}, nil
}
