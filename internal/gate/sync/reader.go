package sync

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

const clusterTimeout = 30 * time.Second

// Reader reads what a plan needs from the cluster that is synced to.
type Reader struct {
	config  *rest.Config
	cluster dynamic.Interface
}

// NewReader makes no request.
func NewReader(config *rest.Config) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Timeout = clusterTimeout
	}
	cluster, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster at %s: %w", config.Host, err)
	}
	return &Reader{config: config, cluster: cluster}, nil
}

// CheckOwner refuses a hook that was copied from another Application, whose sync it would judge.
func (r *Reader) CheckOwner(ctx context.Context, application *gitops.Application, hook gitops.Hook) error {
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
	if owner := gitops.TrackedBy(self, object.GetAnnotations()); owner != nil && !application.Is(*owner) {
		return fmt.Errorf("%s was rendered for the Application %s, but is run by %s: give each Application a hook of its own, with application=%[3]s",
			hook, application.Ref, owner)
	}
	return nil
}
