package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SystemNamespace is where glassgate is installed.
const SystemNamespace = "glassgate-system"

// TLSSecret is the Secret with the webhook's certificate.
const TLSSecret = "glassgate-tls"

// Installation is the chart, installed and running.
type Installation struct {
	// Webhooks are the webhook's replicas.
	Webhooks []*Replica
	// Controller is the controller's first replica.
	Controller *Replica
	// Replicas has the replicas of every Deployment, by its name.
	Replicas map[string][]*Replica

	// services has a Service for every Deployment, under the same name.
	services map[string]*service
	objects  []*unstructured.Unstructured
}

// Install applies the chart as it is shipped, and runs its Deployments under
// their own service accounts. Only addresses differ from a real cluster: a
// webhook configuration gets a loopback URL in place of its Service. Called
// again, it upgrades to the new values, with new replicas.
func (e *Env) Install(ctx context.Context, values map[string]any) error {
	base, err := e.prepareInstall(ctx)
	if err != nil {
		return err
	}
	objects, err := RenderChart(ctx, append(base, values)...)
	if err != nil {
		return err
	}
	previous := e.Glassgate
	next := &Installation{Replicas: map[string][]*Replica{}, services: map[string]*service{}, objects: objects}
	if previous != nil {
		next.services = previous.services
		if err := e.retire(ctx, previous, next); err != nil {
			return err
		}
	}
	e.Glassgate = next
	if err := e.ApplyObjects(ctx, SystemNamespace, slices.DeleteFunc(slices.Clone(objects), isWebhookConfiguration)...); err != nil {
		return err
	}
	if err := Poll(ctx, e.rolesAggregated); err != nil {
		return err
	}
	if err := e.runDeployments(ctx); err != nil {
		return err
	}
	for _, object := range objects {
		if isWebhookConfiguration(object) {
			if err := e.ApplyObjects(ctx, "", next.OnLoopback(object)); err != nil {
				return err
			}
		}
	}
	return e.AwaitAdmission(ctx)
}

// prepareInstall does what a user does before installing, and returns the values that go with it.
func (e *Env) prepareInstall(ctx context.Context) ([]map[string]any, error) {
	pair := e.CA.Serving("glassgate-webhook." + SystemNamespace + ".svc")
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: SystemNamespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
		}},
		&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: TLSSecret},
			Type:       corev1.SecretTypeTLS,
			Data:       map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
		},
	} {
		if err := client.IgnoreAlreadyExists(e.Client.Create(ctx, object)); err != nil {
			return nil, err
		}
	}
	values := []map[string]any{{"tls": map[string]any{"existingSecret": TLSSecret, "caBundle": string(e.CA.PEM)}}}
	if e.Gitea == nil {
		return values, nil
	}
	gitOps, err := e.prepareGitOps(ctx)
	return append(values, gitOps), err
}

// retire stops an installation's replicas, and deletes what the next one lacks.
func (e *Env) retire(ctx context.Context, previous, next *Installation) error {
	for _, replicas := range previous.Replicas {
		for _, replica := range replicas {
			if replica.Process != nil {
				replica.Kill()
			}
		}
	}
	// The killed leader would otherwise keep its lease until it runs out.
	if err := e.Client.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(SystemNamespace)); err != nil {
		return err
	}
	for _, old := range previous.objects {
		kept := slices.ContainsFunc(next.objects, func(object *unstructured.Unstructured) bool {
			return object.GetKind() == old.GetKind() && object.GetName() == old.GetName()
		})
		if !kept {
			if err := client.IgnoreNotFound(e.Client.Delete(ctx, old)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Env) runDeployments(ctx context.Context) error {
	installation := e.Glassgate
	var starts errgroup.Group
	for _, object := range installation.objects {
		if object.GetKind() != "Deployment" {
			continue
		}
		var deployment appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
			return err
		}
		if installation.services[deployment.Name] == nil {
			service, err := e.startService()
			if err != nil {
				return err
			}
			installation.services[deployment.Name] = service
		}
		for i := range int(*deployment.Spec.Replicas) {
			replica, err := e.newReplica(&deployment, i, installation.services[deployment.Name])
			if err != nil {
				return err
			}
			installation.Replicas[deployment.Name] = append(installation.Replicas[deployment.Name], replica)
			starts.Go(func() error { return replica.Start(ctx) })
		}
	}
	installation.Webhooks = installation.Replicas["glassgate-webhook"]
	if controllers := installation.Replicas["glassgate-controller"]; len(controllers) > 0 {
		installation.Controller = controllers[0]
	}
	return starts.Wait()
}

func isWebhookConfiguration(object *unstructured.Unstructured) bool {
	return strings.HasSuffix(object.GetKind(), "WebhookConfiguration")
}

// OnLoopback returns a copy of a webhook configuration that calls this installation's replicas.
func (i *Installation) OnLoopback(configuration *unstructured.Unstructured) *unstructured.Unstructured {
	configuration = configuration.DeepCopy()
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		config := webhook.(map[string]any)["clientConfig"].(map[string]any)
		name, _, _ := unstructured.NestedString(config, "service", "name")
		path, _, _ := unstructured.NestedString(config, "service", "path")
		delete(config, "service")
		config["url"] = "https://" + i.services[name].address + path
	}
	return configuration
}

// RouteTo sends the API server's calls to these webhook replicas only, from now
// on. With none, the webhook is unreachable.
func (i *Installation) RouteTo(replicas ...*Replica) {
	var addresses []string
	for _, replica := range replicas {
		addresses = append(addresses, replica.Address)
	}
	i.services["glassgate-webhook"].routeTo(addresses)
}

// waitForAdmission waits until the API server has loaded the webhook
// configurations. It loads them in order, so it has once it honours a later one,
// which can reach nothing and so refuses a probe.
func (e *Env) waitForAdmission(ctx context.Context) error {
	name := "harness-" + rand.String(8)
	for _, kind := range []string{"Mutating", "Validating"} {
		marker, err := Decode(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %[1]sWebhookConfiguration
metadata: {name: %[2]s}
webhooks:
  - name: %[2]s.harness.test
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://%[3]s"}
    objectSelector: {matchLabels: {%[2]s: %[1]s}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
`, kind, name, e.FreeAddress()))
		if err != nil {
			return err
		}
		if err := e.ApplyObjects(ctx, "", marker...); err != nil {
			return err
		}
		err = Poll(ctx, func(ctx context.Context) error {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{name: kind}}}
			if apierrors.IsInternalError(e.Client.Create(ctx, probe, client.DryRunAll)) {
				return nil
			}
			return errors.New("the API server has not loaded the webhook configurations")
		})
		if err := errors.Join(err, e.Client.Delete(ctx, marker[0])); err != nil {
			return err
		}
	}
	return nil
}
