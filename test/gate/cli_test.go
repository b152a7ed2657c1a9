package gate

import (
	"encoding/json"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/glassgate/glassgate/test/harness"
)

func TestInputFitsItsSchemaAndReplays(t *testing.T) {
	s := newSandbox(t)
	s.do(false, widgets(version("v1*", both)), widget("v1", "a", "timeout: 1s"))
	sync := s.fill(widgets(version("v1*", size)) + widget("v1", "b", "sise: 1") + `---
apiVersion: v1
kind: Secret
metadata: {name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data": {"old": "aHVudGVyMQ=="}}'}}
stringData: {password: hunter2}
data: {token: aHVudGVyMw==}`)
	input := env.RunWithInput(t, sync, "glassgate-compat", "input", "-f", "-").OK(`"password"`).Stdout
	if strings.Contains(input, "hunter") || strings.Contains(input, "aHVudGVy") {
		t.Errorf("a Secret's value is in the input:\n%s", input)
	}
	schema, err := jsonschema.NewCompiler().Compile(env.Path("policies", "input.schema.json"))
	harness.Must(t, err)
	var document any
	harness.Must(t, json.Unmarshal([]byte(input), &document))
	harness.Must(t, schema.Validate(document))

	direct := env.RunWithInput(t, sync, "glassgate-compat", "check", "-f", "-").Exits(1, "BLOCK data-loss", "BLOCK manifest-invalid  Widget/default/b (stdin:")
	if replayed := env.RunWithInput(t, input, "glassgate-compat", "check", "--input", "-").Exits(1); replayed.Stdout != direct.Stdout {
		t.Errorf("the replay says\n%s\nbut the check\n%s", replayed.Stdout, direct.Stdout)
	}
}

func TestRenderedInput(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, harness.WriteFiles(dir, map[string]string{
		"chart/Chart.yaml":           "{apiVersion: v2, name: shop, version: 1.0.0}",
		"chart/templates/empty.yaml": "# nothing\n{{- if false }}x{{ end }}",
		"chart/templates/job.yaml":   "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata:\n  name: {{ .Release.Name }}",
		"base/kustomization.yaml":    "{resources: [job.yaml], namePrefix: sh, namespace: default}",
		"base/job.yaml":              "{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: op}}",
	}))
	for _, rendered := range []harness.Result{
		env.Run(t, "helm", "template", "shop", filepath.Join(dir, "chart")),
		env.Run(t, "kustomize", "build", filepath.Join(dir, "base")),
	} {
		env.RunWithInput(t, rendered.OK().Stdout, "glassgate-compat", "check", "-f", "-").
			Exits(1, "BLOCK api-not-served  CronJob/default/shop", "Move the manifest to batch/v1.")
	}
}

func TestUnreachableCluster(t *testing.T) {
	gone := httptest.NewTLSServer(nil)
	gone.Close()
	env.RunWithInput(t, deployment, "glassgate-compat", "check", "-f", "-", "--server", gone.URL).
		Exits(2, "cannot reach the cluster at "+gone.URL, "connection refused")
}
