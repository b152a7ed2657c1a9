package harness

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/admission/callers"
	"github.com/glassgate/glassgate/internal/kube/field"
)

// eachConfiguration calls check with the live form of each webhook configuration that has a replica to keep it.
func (e *Env) eachConfiguration(ctx context.Context, check func(*unstructured.Unstructured) error) error {
	for _, object := range e.Glassgate.objects {
		component := object.GetLabels()["app.kubernetes.io/component"]
		if !isWebhookConfiguration(object) || len(e.Glassgate.Replicas["glassgate-"+component]) == 0 {
			continue
		}
		live := object.DeepCopy()
		if err := e.Client.Get(ctx, client.ObjectKeyFromObject(object), live); err != nil {
			return err
		}
		if err := check(live); err != nil {
			return fmt.Errorf("the %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// AwaitAdmission waits until glassgate has added its checked entries, and the API server has loaded them.
func (e *Env) AwaitAdmission(ctx context.Context) error {
	err := Poll(ctx, func(ctx context.Context) error {
		return e.eachConfiguration(ctx, func(configuration *unstructured.Unstructured) error {
			if !callers.IsKept(configuration) {
				return errors.New("it lacks its checked entries")
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return e.waitForAdmission(ctx)
}

// AwaitCallerCheck waits the few seconds after which a call without the secret is no longer trusted.
func (e *Env) AwaitCallerCheck(ctx context.Context) error {
	return Poll(ctx, func(ctx context.Context) error {
		return e.eachConfiguration(ctx, func(configuration *unstructured.Unstructured) error {
			if !callers.StateOf(configuration).IsOn(time.Now()) {
				return errors.New("its callers are not checked yet")
			}
			return nil
		})
	})
}

// CheckedPath is the path, with its secret, that the API server calls for an entry such as enforce or hold.
func (e *Env) CheckedPath(ctx context.Context, entry string) (path string, err error) {
	err = e.eachConfiguration(ctx, func(configuration *unstructured.Unstructured) error {
		address, found := field.At(configuration.Object, "webhooks[name="+entry+".glassgate.dev].clientConfig.url").(string)
		parsed, err := url.Parse(address)
		if found && err == nil {
			path = parsed.Path
		}
		return err
	})
	return path, err
}
