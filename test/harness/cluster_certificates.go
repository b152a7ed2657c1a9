package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// installCertManager applies cert-manager's own CRDs, from its Go module.
func (c *Cluster) installCertManager(tb testing.TB) {
	tb.Helper()
	download := exec.CommandContext(tb.Context(), "go", "mod", "download", "-json", "github.com/cert-manager/cert-manager")
	download.Dir = c.Tools.Root
	var module struct{ Dir string }
	Must(tb, json.Unmarshal([]byte(Run(tb, download).OK().Stdout), &module))
	for kind, plural := range map[string]string{"Issuer": "issuers", "Certificate": "certificates"} {
		c.Kubectl(tb, "create", "-f", filepath.Join(module.Dir, "deploy", "crds", "cert-manager.io_"+plural+".yaml")).OK()
		Eventually(tb, func() error { return mapped(c.Client.RESTMapper(), "cert-manager.io", kind, "v1") })
	}
}

// issueCertificates does once for each object what cert-manager would, except
// that the environment's CA signs everything.
func (c *Cluster) issueCertificates(ctx context.Context) error {
	return errors.Join(
		c.each(ctx, "cert-manager.io/v1", "Issuer", c.issue),
		c.each(ctx, "cert-manager.io/v1", "Certificate", c.issue),
		c.each(ctx, "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", c.injectCA),
		c.each(ctx, "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", c.injectCA),
	)
}

func (c *Cluster) each(ctx context.Context, apiVersion, kind string, do func(context.Context, *unstructured.Unstructured) error) error {
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	err := c.Client.List(ctx, list)
	for i := range list.Items {
		err = errors.Join(err, do(ctx, &list.Items[i]))
	}
	return err
}

func (c *Cluster) issue(ctx context.Context, object *unstructured.Unstructured) error {
	if object.Object["status"] != nil {
		return nil
	}
	status := map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True", "observedGeneration": object.GetGeneration()}}}
	if secret, found, _ := unstructured.NestedString(object.Object, "spec", "secretName"); found {
		names, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "dnsNames")
		pair := c.CA.Serving(names...)
		data := map[string]string{corev1.TLSCertKey: string(pair.Cert), corev1.TLSPrivateKeyKey: string(pair.Key), "ca.crt": string(c.CA.PEM)}
		if err := c.ApplySecret(ctx, object.GetNamespace(), secret, data); err != nil {
			return err
		}
		status["notAfter"] = time.Now().AddDate(0, 3, 0).UTC().Format(time.RFC3339)
	}
	object.Object["status"] = status
	return c.Client.Status().Update(ctx, object)
}

func (c *Cluster) injectCA(ctx context.Context, configuration *unstructured.Unstructured) error {
	namespace, name, wanted := strings.Cut(configuration.GetAnnotations()["cert-manager.io/inject-ca-from"], "/")
	if !wanted {
		return nil
	}
	var missing []any
	webhooks, _, _ := unstructured.NestedSlice(configuration.Object, "webhooks")
	for i, webhook := range webhooks {
		if bundle, _, _ := unstructured.NestedString(webhook.(map[string]any), "clientConfig", "caBundle"); bundle == "" {
			missing = append(missing, map[string]any{"op": "add", "path": fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", i), "value": c.CA.PEM})
		}
	}
	if missing == nil {
		return nil
	}
	certificate := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "cert-manager.io/v1", "kind": "Certificate"}}
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, certificate); err != nil {
		return err
	}
	patch := client.RawPatch(types.JSONPatchType, certain(json.Marshal(missing)))
	return c.Client.Patch(ctx, configuration, patch, client.FieldOwner("cert-manager-cainjector"))
}
