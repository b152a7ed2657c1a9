package webhook

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// reconfigure replaces the chart's entry for enforce mode with what edit makes of it, until the test ends.
func reconfigure(t *testing.T, edit func(registrationv1.ValidatingWebhook) []registrationv1.ValidatingWebhook) {
	t.Helper()
	var shipped []registrationv1.ValidatingWebhook
	editConfiguration(t, func(configuration *registrationv1.ValidatingWebhookConfiguration) {
		shipped = configuration.DeepCopy().Webhooks
		configuration.Webhooks = append(edit(configuration.Webhooks[0]), configuration.Webhooks[1:]...)
	})
	t.Cleanup(func() {
		editConfiguration(t, func(configuration *registrationv1.ValidatingWebhookConfiguration) { configuration.Webhooks = shipped })
	})
}

func TestAnnotateOnOneReplicaAndScaleOnTheOther(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	reconfigure(t, func(shipped registrationv1.ValidatingWebhook) (entries []registrationv1.ValidatingWebhook) {
		for i, resource := range []string{"deployments", "deployments/scale"} {
			entry := shipped.DeepCopy()
			entry.Name, entry.Rules[0].Resources = fmt.Sprint("replica", i, ".plain.glassgate.dev"), []string{resource}
			entry.ClientConfig.URL = new("https://" + env.Glassgate.Webhooks[i].Address + "/enforce")
			entries = append(entries, *entry)
		}
		return entries
	})
	harness.Eventually(t, func() error {
		if denial := s.scale(9).Exits(1).Stderr; !strings.Contains(denial, "replica1.") {
			return errors.New(denial)
		}
		return nil
	})

	const rounds, namespaces = 200, 10
	var template appsv1.Deployment
	harness.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: s.ns, Name: "checkout"}, &template))
	template.Spec.Paused = true
	oncall := env.User(t, "roaming", "edit")
	var scenes []*scene
	for range namespaces {
		scenes = append(scenes, &scene{t: t, ns: env.Namespace(t, v1alpha1.ModeEnforce), oncall: oncall})
	}
	var work errgroup.Group
	work.SetLimit(4)
	for i := range rounds {
		work.Go(func() error {
			s := scenes[i%namespaces]
			deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: fmt.Sprint("d", i)}, Spec: *template.Spec.DeepCopy()}
			return errors.Join(
				env.Client.Create(t.Context(), deployment),
				s.oncall.Client.Patch(t.Context(), deployment, merge(`{"metadata":{"annotations":{%q:"INC-1"}}}`, v1alpha1.AnnotationEmergency)),
				s.oncall.Client.SubResource("scale").Patch(t.Context(), deployment, merge(`{"spec":{"replicas":0}}`), client.WithSubResourceBody(&autoscalingv1.Scale{})),
			)
		})
	}
	harness.Must(t, work.Wait())
	for _, s := range scenes {
		s.recorded(slices.Repeat([]string{"spec.replicas: 2 -> 0"}, rounds/namespaces)...)
		if scaled := s.audit(env.Glassgate.Webhooks[1].Log(), "emergency"); len(scaled) < rounds/namespaces {
			t.Errorf("the second replica allowed only %d writes in %s", len(scaled), s.ns)
		}
	}
}

func TestTheHoldStartsAtOnceOnTheOtherReplica(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	flux := s.gitOps("kustomize-controller")
	env.Glassgate.RouteTo(env.Glassgate.Webhooks[1])
	defer env.Glassgate.RouteTo(env.Glassgate.Webhooks...)
	reconfigure(t, func(entry registrationv1.ValidatingWebhook) []registrationv1.ValidatingWebhook {
		entry.Name, entry.ClientConfig.URL = "replica0.plain.glassgate.dev", new("https://"+env.Glassgate.Webhooks[0].Address+"/enforce")
		return []registrationv1.ValidatingWebhook{entry}
	})
	harness.Eventually(t, func() error {
		if denial := s.scale(9).Exits(1).Stderr; !strings.Contains(denial, "replica0.") {
			return errors.New(denial)
		}
		return nil
	})
	for i := range 20 {
		flags := s.configMap(fmt.Sprint("flags", i))
		flags.Data = map[string]string{"mode": "normal"}
		harness.Must(t, flux.Client.Create(t.Context(), flags))
		harness.Must(t, s.oncall.Client.Patch(t.Context(), flags, merge(`{"metadata":{"annotations":{%q:"INC-1"}},"data":{"mode":"safe"}}`, v1alpha1.AnnotationEmergency)))
		harness.Must(t, flux.Client.Patch(t.Context(), flags, merge(`{"data":{"mode":"normal"}}`)))
		equal(t, "the mode", flags.Data["mode"], "safe")
	}
}

func TestRotationAndARollingRestartFailNoRequest(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	s.denyUntil(func() { rotateAndRestart(t) })
}

func rotateAndRestart(t *testing.T) {
	ctx := t.Context()
	pair := env.CA.Serving()
	harness.Must(t, env.Client.Update(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: harness.SystemNamespace, Name: harness.TLSSecret}, Type: corev1.SecretTypeTLS,
		Data: map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
	}))
	rotated, _ := pem.Decode(pair.Cert)
	for _, replica := range env.Glassgate.Webhooks {
		harness.Must(t, replica.Remount(ctx))
		harness.Eventually(t, func() error { return serves(replica, rotated.Bytes) })
	}
	for _, replica := range env.Glassgate.Webhooks {
		replica.Terminate()
		equal(t, "the exit code", replica.ExitCode(), 0)
		harness.Must(t, replica.Start(ctx))
	}
}

func serves(replica *harness.Replica, certificate []byte) error {
	connection, err := tls.Dial("tcp", replica.Address, trusting())
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	if !bytes.Equal(connection.ConnectionState().PeerCertificates[0].Raw, certificate) {
		return errors.New("it serves the old certificate")
	}
	return nil
}
