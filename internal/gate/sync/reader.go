package sync

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

const (
	pollEvery = 500 * time.Millisecond
	// attempts is how often a request is made to an Argo CD that may be restarting.
	attempts       = 4
	clusterTimeout = 30 * time.Second
)

// Reader makes plans from what Argo CD and the destination cluster say.
type Reader struct {
	argo    *argocd.Client
	config  *rest.Config
	cluster dynamic.Interface
}

// NewReader makes no request.
func NewReader(argo *argocd.Client, config *rest.Config) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Timeout = clusterTimeout
	}
	cluster, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster at %s: %w", config.Host, err)
	}
	return &Reader{argo: argo, config: config, cluster: cluster}, nil
}

// Running plans the sync that the hook is part of. Argo CD shows a hook a few
// seconds after it starts, and has patience to do so.
func (r *Reader) Running(ctx context.Context, ref v1alpha1.ApplicationReference, hook Hook, patience time.Duration) (*Plan, error) {
	application, err := r.await(ctx, ref, hook, patience)
	if err != nil {
		return nil, err
	}
	f := facts{application: application, operation: application.Status.OperationState.Operation}
	if local := f.operation.Sync.Manifests; len(local) > 0 {
		f.rendered, err = decodeLocal(local)
	} else if f.revisions, err = pinned(application); err != nil {
		err = unsure(ref, err)
	} else {
		err = r.render(ctx, &f)
	}
	if err != nil {
		return nil, err
	}
	if f.live, err = retry(ctx, ref, r.argo.LiveObjects); err != nil {
		return nil, err
	}
	if !f.operation.InitiatedBy.Automated {
		if f.closedBy, err = retry(ctx, ref, r.argo.ClosedBy); err != nil {
			return nil, err
		}
	}
	// The render was of the spec as it was then, which must not have moved.
	after, err := r.await(ctx, ref, hook, 0)
	if err != nil {
		return nil, err
	} else if !sameSync(application, after) {
		return nil, unsure(ref, errors.New("it changed while it was being rendered: sync again"))
	}
	return newPlan(f), nil
}

// Next plans a sync of what an Application tracks, as Argo CD last saw it.
func (r *Reader) Next(ctx context.Context, application *argocd.Application) (*Plan, error) {
	ref := application.ShortReference()
	if err := renderable(application); err != nil {
		return nil, unsure(ref, err)
	}
	f := facts{application: application, operation: nextOperation(application)}
	if sync := application.Status.Sync; sync.Status != "Unknown" && len(sync.AllRevisions()) == len(application.Spec.AllSources()) {
		f.revisions = sync.AllRevisions()
	}
	err := r.render(ctx, &f)
	if err == nil {
		f.live, err = retry(ctx, ref, r.argo.LiveObjects)
	}
	if err != nil {
		return nil, err
	}
	return newPlan(f), nil
}

func (r *Reader) render(ctx context.Context, f *facts) error {
	return retrying(ctx, func() (err error) {
		f.rendered, err = r.argo.Manifests(ctx, f.application, f.revisions)
		return err
	})
}

func (r *Reader) await(ctx context.Context, ref v1alpha1.ApplicationReference, hook Hook, patience time.Duration) (*argocd.Application, error) {
	deadline := time.Now().Add(patience)
	for {
		application, err := retry(ctx, ref, r.argo.Get)
		if err != nil {
			return nil, err
		}
		if err := r.checkOwner(ctx, application, hook); err != nil {
			return nil, err
		}
		if err = waitsFor(application, hook); err == nil {
			return application, nil
		} else if !time.Now().Before(deadline) {
			return nil, unsure(ref, err)
		}
		if err := pause(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

// checkOwner refuses a hook that was copied from another Application, whose sync it would judge.
func (r *Reader) checkOwner(ctx context.Context, application *argocd.Application, hook Hook) error {
	if hook.Name == "" {
		return nil
	}
	resource := schema.GroupVersionResource{Version: "v1", Resource: strings.ToLower(hook.Kind) + "s"}
	if hook.Kind == "Job" {
		resource.Group = "batch"
	}
	object, err := r.cluster.Resource(resource).Namespace(hook.Namespace).Get(ctx, hook.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading %s from the cluster at %s: %w", hook, r.config.Host, err)
	}
	self := v1alpha1.ObjectReference{APIGroup: resource.Group, Kind: hook.Kind, Namespace: hook.Namespace, Name: hook.Name}
	if owner := gitops.TrackedBy(self, object.GetAnnotations()); owner != nil && !names(*owner, application) {
		return fmt.Errorf("%s was rendered for the Application %s, but is run by %s: give each Application a hook of its own, with application=%[3]s",
			hook, application.ShortReference(), owner)
	}
	return nil
}

func unsure(ref v1alpha1.ApplicationReference, reason error) error {
	return fmt.Errorf("cannot be sure what the Application %s will apply: %w", ref, reason)
}

func retry[T any](ctx context.Context, ref v1alpha1.ApplicationReference, read func(context.Context, v1alpha1.ApplicationReference) (T, error)) (result T, err error) {
	err = retrying(ctx, func() (err error) {
		result, err = read(ctx, ref)
		return err
	})
	return result, err
}

// retrying keeps a restart of Argo CD's server from failing a sync.
func retrying(ctx context.Context, request func() error) error {
	for attempt := 1; ; attempt++ {
		err := request()
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return fmt.Errorf("%w\nGive its CA with --argocd-ca-file. For a hook, that is the value argocd.ca of the setup chart", err)
		}
		if attempt == attempts || !transient(err) || pause(ctx, pollEvery<<(attempt-1)) != nil {
			return err
		}
	}
}

func transient(err error) bool {
	if answer, ok := errors.AsType[*argocd.Error](err); ok {
		return answer.Code == http.StatusTooManyRequests || answer.Code > http.StatusNotImplemented
	}
	_, network := errors.AsType[*net.OpError](err)
	return network
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
