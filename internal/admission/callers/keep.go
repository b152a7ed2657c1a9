package callers

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	lookEvery  = time.Minute
	retryAfter = 2 * time.Second
	// drainedAfter is how long a Pod that is stopping may still get calls.
	drainedAfter = 10 * time.Second
)

var errRolling = errors.New("an earlier release may still be serving")

// Run keeps the secret in the configuration until the context ends.
func (c *Check) Run(ctx context.Context) {
	var reported time.Time
	for ctx.Err() == nil {
		version, err := c.keep(ctx)
		if err == nil {
			err = c.awaitChange(ctx, version)
		}
		if err == nil || apierrors.IsConflict(err) || ctx.Err() != nil {
			continue
		}
		if !errors.Is(err, errRolling) && c.now().Sub(reported) > lookEvery {
			reported = c.now()
			c.log.Warn("could not keep the secret that callers are checked by", zap.String("configuration", c.Resource+"/"+c.Name), zap.Error(err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryAfter):
		}
	}
}

// keep returns the configuration's version once that is as it should be. The version is empty if there is none.
func (c *Check) keep(ctx context.Context) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookEvery)
	defer cancel()
	configuration, err := c.reads.Get(ctx, "")
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	next := withSecret(configuration, strings.ToLower(rand.Text()), c.now())
	if next == nil {
		return configuration.GetResourceVersion(), nil
	}
	if StateOf(configuration).secret == "" && c.isRolling(ctx) {
		return "", errRolling
	}
	// The next look reads what this has written.
	_, err = c.configurations.Update(ctx, next, metav1.UpdateOptions{FieldManager: "glassgate"})
	return configuration.GetResourceVersion(), err
}

// IsKept tells that glassgate has nothing more to add to a configuration.
func IsKept(configuration *unstructured.Unstructured) bool {
	return withSecret(configuration, "", time.Time{}) == nil
}

// withSecret returns the configuration as it should be, or nil if it is. It takes the new secret only if it needs one.
func withSecret(configuration *unstructured.Unstructured, newSecret string, now time.Time) *unstructured.Unstructured {
	all, state := entriesOf(configuration.Object), StateOf(configuration)
	// With no plain entry, it is an earlier release's, and the chart declares all of it.
	if len(all.plainNames()) == 0 {
		return nil
	}
	secret := state.secret
	if secret == "" || configuration.GetAnnotations()[SinceAnnotation] == "" {
		secret = newSecret
	}
	wanted := all.with(secret)
	if state.IsCarried() && maps.EqualFunc(all, wanted, func(a, b entry) bool { return field.Equal(a, b) }) {
		return nil
	}
	next := configuration.DeepCopy()
	next.Object["webhooks"] = wanted.inOrderOf(configuration.Object)
	if !state.IsCarried() {
		_ = field.Set(next.Object, field.Keys("metadata", "annotations", SinceAnnotation), now.UTC().Format(time.RFC3339Nano), nil) // They are maps.
	}
	return next
}

// isRolling tells that the Service may still lead to a Pod that knows no path with a secret.
func (c *Check) isRolling(ctx context.Context) bool {
	deployment, err := c.deployments.Get(ctx, c.Deployment, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil, !field.Equal(field.At(deployment.Object, "status.replicas"), field.At(deployment.Object, "status.updatedReplicas")):
		c.rollingAt = c.now()
	}
	return c.now().Sub(c.rollingAt) < drainedAfter
}

// awaitChange returns when the configuration has changed since a version, or after a while.
func (c *Check) awaitChange(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, lookEvery)
	defer cancel()
	byName := fields.OneTermEqualSelector("metadata.name", c.Name).String()
	watcher, err := c.configurations.Watch(ctx, metav1.ListOptions{FieldSelector: byName, ResourceVersion: version})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if event := <-watcher.ResultChan(); event.Type == watch.Error || event.Type == "" {
		// A version can be too old to watch from. Then the next look has to do.
		select {
		case <-ctx.Done():
		case <-time.After(5 * retryAfter):
		}
	}
	return nil
}
