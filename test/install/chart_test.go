package install

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/version"
	"github.com/glassgate/glassgate/test/harness"
)

// everything turns on all that is optional, but the host's network.
const everything = `
image: {pullSecrets: [pull]}
emergency: {policyConfigMap: policy}
argocd: {url: "https://argocd.test", tokenSecret: token, caConfigMap: ca, guardApplications: enforce}
writeBack: {repositories: [{url: "https://git.test/team/shop.git", forge: gitea, secret: git}]}
notifications: {urlSecret: notify}
failClosed: true
sensitiveFields: [{kinds: [Database.example.com], fields: [spec.password]}]
callers: {clientCertificate: {caConfigMap: clients, name: apiserver}, networkPolicy: {enabled: true, from: [{ipBlock: {cidr: 10.0.0.0/28}}]}}
hooks: {enabled: true, namespace: default, createNamespace: false, dryRun: true, argocd: {ca: "-----BEGIN CERTIFICATE-----"}}
guard: {enabled: true, policyConfigMap: rules, configMap: waivers}
monitoring: {serviceMonitor: true, alerts: true, dashboard: true, labels: {release: prometheus}}
webhook: {tolerations: [{operator: Exists}], nodeSelector: {pool: system}, resources: {limits: {cpu: 1}}}
`

func tryRender(t *testing.T, values string) ([]*unstructured.Unstructured, error) {
	var parsed map[string]any
	harness.Must(t, yaml.Unmarshal([]byte(values), &parsed))
	return harness.RenderChart(t.Context(), parsed)
}

func render(t *testing.T, values string) []*unstructured.Unstructured {
	objects, err := tryRender(t, values)
	harness.Must(t, err)
	return objects
}

func ofKind(objects []*unstructured.Unstructured, kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(objects), func(object *unstructured.Unstructured) bool { return object.GetKind() != kind })
}

func asYAML(t *testing.T, value any) string {
	text, err := yaml.Marshal(value)
	harness.Must(t, err)
	return string(text)
}

func TestOptionalPartsAreOffByDefault(t *testing.T) {
	text := asYAML(t, ofKind(render(t, "{}"), "Deployment")) + asYAML(t, ofKind(render(t, "{}"), "ConfigMap"))
	for _, unwanted := range []string{"--argocd", "--write-back", "--notify", "glassgate-guard", "dashboard", "hostNetwork"} {
		if strings.Contains(text, unwanted) {
			t.Errorf("the default values give %s", unwanted)
		}
	}
	for _, object := range render(t, "{}") {
		if strings.HasPrefix(object.GetAPIVersion(), "monitoring.") {
			t.Errorf("the default values give a %s", object.GetKind())
		}
	}
}

func TestManifestsNameTheReleasedImages(t *testing.T) {
	released := regexp.MustCompile(`^registry\.example/glassgate/glassgate-(webhook|controller|compat):` + regexp.QuoteMeta(version.Release) + `$`)
	text := asYAML(t, ofKind(render(t, everything), "Deployment"))
	harness.Must(t, filepath.WalkDir("../../manifests", func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if entry.Name() == "Chart.yaml" && !strings.Contains(string(content), "\nversion: "+version.Release+"\nappVersion: "+version.Release+"\n") {
			t.Errorf("%s does not have the version %s", path, version.Release)
		}
		text += string(content)
		return err
	}))
	images := regexp.MustCompile(`registry\.example/glassgate/[\w:.-]+`).FindAllString(text, -1)
	if len(images) == 0 {
		t.Error("no image was found")
	}
	for _, image := range images {
		if !released.MatchString(image) {
			t.Errorf("%s is not built by make images", image)
		}
	}
}

func TestEveryOptionIsValidRestrictedAndBlindToSecrets(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, harness.Options{})
	cluster.Kubectl(t, "create", "namespace", home).OK()
	cluster.Kubectl(t, "label", "namespace", home, "pod-security.kubernetes.io/warn=restricted").OK()
	objects := render(t, everything)
	var rights, others string
	for _, object := range objects {
		switch document := "---\n" + asYAML(t, object); {
		case strings.HasPrefix(object.GetAPIVersion(), "rbac."):
			rights += document
		case !strings.HasPrefix(object.GetAPIVersion(), "monitoring."):
			others += document
		}
	}
	apply := func(manifests string, flags ...string) harness.Result {
		return cluster.RunWithInput(t, manifests, "kubectl", append([]string{"apply", "--server-side", "--validate=strict", "-f", "-"}, flags...)...)
	}
	if warnings := apply(others, "--dry-run=server").OK("certificate.cert-manager.io/glassgate-webhook").Stderr; warnings != "" {
		t.Errorf("the API server warns: %s", warnings)
	}
	// The check is worth something only if cert-manager's CRDs refuse a mistake.
	apply(strings.ReplaceAll(others, "renewBefore:", "renewAfter:"), "--dry-run=server").Exits(1, "renewAfter")

	apply(rights).OK()
	harness.Eventually(t, func() error {
		if cluster.Kubectl(t, "auth", "can-i", "get", "deployments", "--as=system:serviceaccount:"+home+":glassgate-controller").Code != 0 {
			return errors.New("the roles are not aggregated yet")
		}
		return nil
	})
	for _, account := range ofKind(objects, "ServiceAccount") {
		for _, verb := range []string{"get", "list", "watch"} {
			cluster.Kubectl(t, "auth", "can-i", verb, "secrets", "-n", home, "--as=system:serviceaccount:"+account.GetNamespace()+":"+account.GetName()).Exits(1, "no")
		}
	}
}

func TestEveryPodTakesAManagedClustersSettings(t *testing.T) {
	const pod = `env: [{name: HTTPS_PROXY, value: proxy}], podLabels: {team: a, app.kubernetes.io/name: other}, podAnnotations: {mesh: "off"}`
	objects := render(t, `{webhook: {port: 9443, hostNetwork: true, `+pod+`}, controller: {`+pod+`},
		guard: {enabled: true, hostNetwork: true, healthPort: 9081, metricsPort: 9080, `+pod+`}}`)
	for _, deployment := range ofKind(objects, "Deployment") {
		template := asYAML(t, field.At(deployment.Object, "spec.template"))
		wanted := []string{"HTTPS_PROXY", "team: a", `mesh: "off"`, "app.kubernetes.io/name: glassgate", "checksum/"}
		if deployment.GetName() == "glassgate-guard" {
			wanted = append(wanted, "hostNetwork: true", "--listen=:9443", "--health-listen=:9081", "containerPort: 9080", "glassgate-webhook:")
		}
		for _, want := range wanted {
			if !strings.Contains(template, want) {
				t.Errorf("%s lacks %s:\n%s", deployment.GetName(), want, template)
			}
		}
	}
	for _, configuration := range append(ofKind(objects, "ValidatingWebhookConfiguration"), ofKind(objects, "MutatingWebhookConfiguration")...) {
		if configuration.GetAnnotations()["admissions.enforcer/disabled"] != "true" {
			t.Errorf("AKS would edit the %s %s", configuration.GetKind(), configuration.GetName())
		}
	}
}
