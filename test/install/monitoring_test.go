package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/hack/toolset"
	"github.com/glassgate/glassgate/test/harness"
)

type rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// alerts returns the chart's rule file, and its rules.
func alerts(t *testing.T) (string, []rule) {
	file := asYAML(t, ofKind(render(t, everything), "PrometheusRule")[0].Object["spec"])
	var spec struct{ Groups []struct{ Rules []rule } }
	harness.Must(t, yaml.Unmarshal([]byte(file), &spec))
	return file, spec.Groups[0].Rules
}

func alertNames(t *testing.T) (names []string) {
	_, rules := alerts(t)
	for _, r := range rules {
		names = append(names, r.Alert)
	}
	return names
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct{ Panels []struct{ Targets []rule } }
	for _, configMap := range ofKind(render(t, everything), "ConfigMap") {
		if configMap.GetLabels()["grafana_dashboard"] == "1" {
			harness.Must(t, json.Unmarshal([]byte(configMap.Object["data"].(map[string]any)["glassgate.json"].(string)), &dashboard))
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	if queries == nil {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func promtool(t *testing.T, files map[string]string, args ...string) harness.Result {
	tools, err := toolset.New()
	harness.Must(t, err)
	program, err := tools.Path(t.Context(), "promtool")
	harness.Must(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	harness.Must(t, harness.WriteFiles(cmd.Dir, files))
	return harness.Run(t, cmd)
}

func read(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	harness.Must(t, err)
	return string(content)
}

func TestAlerts(t *testing.T) {
	file, rules := alerts(t)
	cases, runbooks := read(t, "testdata", "alerts.yaml"), read(t, "..", "..", "docs", "runbooks.md")
	promtool(t, map[string]string{"rules.yaml": file, "cases.yaml": cases}, "test", "rules", "cases.yaml").OK("SUCCESS")
	for _, r := range rules {
		if !strings.Contains(cases, `alertname="`+r.Alert+`"`) {
			t.Errorf("%s never fires in testdata/alerts.yaml", r.Alert)
		}
		link := r.Annotations["runbook_url"]
		if !strings.HasSuffix(link, "/docs/runbooks.md#"+strings.ToLower(r.Alert)) || !strings.Contains(runbooks, "\n## "+r.Alert+"\n") {
			t.Errorf("%s links to no runbook: %s", r.Alert, link)
		}
	}
}

func TestDashboardQueriesAreValid(t *testing.T) {
	file := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range dashboardQueries(t) {
		file += fmt.Sprintf("  - {record: query%d, expr: %q}\n", i, query)
	}
	promtool(t, map[string]string{"rules.yaml": file}, "check", "rules", "rules.yaml").OK("SUCCESS")
}

// operatorKind stands in for a CRD of the Prometheus Operator.
const operatorKind = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

var (
	selector = regexp.MustCompile(`\b((?:glassgate|apiserver|process)_\w+)(?:\{(.*?)\})?`)
	matcher  = regexp.MustCompile(`(\w+)(=|=~|!=)"(.*?)"`)
)

func TestEveryQueriedSeriesIsExported(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		s.Apply(t, "", fmt.Sprintf(operatorKind, kind, strings.ToLower(kind)))
	}
	s.Shell("helm install glassgate manifests/chart -n glassgate-system --create-namespace --wait --set failClosed=true,guard.enabled=true,guard.replicas=1").OK()
	s.Follow("operations.md", "Monitor it").OK()
	s.Shell("kubectl -n glassgate-system get servicemonitors,prometheusrules,configmaps -l release=kube-prometheus-stack -o name").
		OK("servicemonitor", "prometheusrule", "glassgate-dashboard")
	s.Shell(`kubectl -n glassgate-system get services -l app.kubernetes.io/name=glassgate -o jsonpath='{range .items[*]}{.metadata.name}:{.spec.ports[?(@.name=="metrics")].targetPort} {end}'`).
		OK("glassgate-webhook:metrics", "glassgate-controller:metrics", "glassgate-guard:metrics")
	s.Shell("kubectl label namespace shop glassgate.dev/mode=enforce").OK()
	s.awaitOutput("kubectl glassgate doctor", "is denied")
	s.owe()

	var exported string
	harness.Eventually(t, func() error {
		for _, replica := range slices.Concat(s.Running("webhook"), s.Running("controller"), s.Running("guard")) {
			exported += scrape(t, replica.MetricsAddress)
		}
		if !strings.Contains(exported, `glassgate_debts{phase="Open"} 1`) {
			return errors.New("the debt is not counted")
		}
		return nil
	})
	// The API server has no series for a failure before the first. A dry run fails open, and an edit closed.
	s.Shell("kubectl -n glassgate-system scale deployment glassgate-webhook --replicas=0").OK()
	s.awaitOutput("kubectl -n shop label --overwrite configmap prices edited=$RANDOM", "failed calling webhook")
	s.Shell("kubectl -n shop create configmap other --dry-run=server").OK()
	exported += s.Shell("kubectl get --raw /metrics").OK().Stdout

	queries := dashboardQueries(t)
	_, rules := alerts(t)
	for _, r := range rules {
		queries = append(queries, r.Expr)
	}
	for _, match := range selector.FindAllStringSubmatch(strings.Join(queries, "\n"), -1) {
		if !slices.ContainsFunc(strings.Split(exported, "\n"), func(series string) bool { return selects(match[1], match[2], series) }) {
			t.Errorf("nothing exports %s", match[0])
		}
	}
}

func scrape(t *testing.T, address string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	harness.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return string(body)
}

// selects tells whether a line of metrics has a name, and the labels and values that the matchers speak of.
func selects(name, matchers, series string) bool {
	if !strings.HasPrefix(series, name+" ") && !strings.HasPrefix(series, name+"{") {
		return false
	}
	for _, m := range matcher.FindAllStringSubmatch(matchers, -1) {
		// Prometheus adds these two.
		if m[1] != "job" && m[1] != "namespace" && !regexp.MustCompile(`\b`+m[1]+`="`+m[3]+`"`).MatchString(series) {
			return false
		}
	}
	return true
}
