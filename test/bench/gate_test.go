package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/discovery"

	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

// gateCRD has the kinds of constraint that operators use, CEL rules among them.
const gateCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {plural: routes, kind: Route}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [host]
            x-kubernetes-validations: [{rule: "!has(self.tls) || self.port != 80"}]
            properties:
              host: {type: string, pattern: '^[a-z0-9.-]+$', maxLength: 253}
              port: {type: integer, minimum: 1, maximum: 65535}
              timeout: {type: string, x-kubernetes-validations: [{rule: "duration(self) > duration('0s')"}]}
              legacy: {type: string}
              tls: {type: object, properties: {secret: {type: string}, mode: {type: string, enum: [Edge, Pass], default: Edge}}}
              headers: {type: object, additionalProperties: {type: string}}
              backends:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, weight: {type: integer}, path: {type: string}}}
          status:
            type: object
            properties:
              conditions:
                type: array
                items: {type: object, properties: {type: {type: string}, status: {type: string}, since: {type: string, format: date-time}}}
`

const gateObject = `
apiVersion: GROUP/v1
kind: Route
metadata: {name: the-name, namespace: default, labels: {app: shop, team: payments}}
spec:
  host: the-name.example.com
  port: 443
  timeout: 30s
  tls: {secret: the-name-tls}
  headers: {x-team: payments, x-tier: web}
  backends: [{name: stable, weight: 90, path: /}, {name: canary, weight: 10, path: /}]
status:
  conditions: [{type: Ready, status: "True", since: "2026-01-31T10:00:00Z"}]
`

// BenchmarkGate times the whole command on a CRD upgrade that removes one field
// and tightens another, against a paged LIST whose pages are not even decoded.
// They take turns, and the median of each counts.
func BenchmarkGate(b *testing.B) {
	for _, objects := range []int{20_000, 200_000} {
		b.Run(fmt.Sprintf("objects=%d", objects), func(b *testing.B) {
			env := harness.New(b, harness.Options{NoControllerManager: true})
			storeRoutes(b, env, objects)
			upgrade := filepath.Join(b.TempDir(), "crd.yaml")
			next := strings.NewReplacer("GROUP", "example.com", "legacy:", "modern:", "maxLength: 253", "maxLength: 63").Replace(gateCRD)
			harness.Must(b, os.WriteFile(upgrade, []byte(next), 0o600))
			harness.Eventually(b, func() error { return listRoutes(b, env, objects) }) // fills the watch cache

			snapshot := filepath.Join(b.TempDir(), "snapshot")
			blocked := []string{"BLOCK data-loss", fmt.Sprintf("of %d,000 live objects", objects/1000)}
			var list, gate, taking, fromFile timings
			for range 3 {
				start := time.Now()
				harness.Must(b, listRoutes(b, env, objects))
				list.seconds = append(list.seconds, time.Since(start).Seconds())
				gate.run(b, env, "check", "-f", upgrade).Exits(1, blocked...)
				taking.run(b, env, "snapshot", "--out", snapshot).OK()
				fromFile.run(b, env, "check", "-f", upgrade, "--snapshot", snapshot).Exits(1, blocked...)
			}
			file, err := os.Stat(snapshot)
			harness.Must(b, err)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(list.median(), "list-s")
			b.ReportMetric(float64(file.Size())/(1<<20), "file-MiB")
			gate.report(b, "gate", list)
			taking.report(b, "snapshot", list)
			fromFile.report(b, "from-snapshot", list)
		})
	}
}

// BenchmarkGateDryRuns times the check of a sync that changes many Deployments. The yardstick
// is kubectl's server-side dry run of the same manifests, which sends one at a time.
func BenchmarkGateDryRuns(b *testing.B) {
	env := harness.New(b, harness.Options{NoControllerManager: true})
	deployments := func(tag string) string {
		var text strings.Builder
		for i := range manyObjects {
			deployment := fixture.Checkout("A").Named(fmt.Sprint("app-", i)).With("ports: [{containerPort: 80}]")
			deployment.Image = "app:" + tag
			text.WriteString("---\n" + deployment.String())
		}
		return text.String()
	}
	env.Apply(b, "default", deployments("1"))
	manifests := filepath.Join(b.TempDir(), "manifests.yaml")
	harness.Must(b, os.WriteFile(manifests, []byte(deployments("2")), 0o600))
	var kubectl, with, without timings
	for range 3 {
		start := time.Now()
		env.Kubectl(b, "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", manifests).OK()
		kubectl.seconds = append(kubectl.seconds, time.Since(start).Seconds())
		with.run(b, env, "check", "--server-side", "-f", manifests).OK("no findings")
		without.run(b, env, "check", "--server-side", "-f", manifests, "--no-dry-run").OK("no findings")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(kubectl.median(), "kubectl-s")
	with.report(b, "dry-runs", kubectl)
	without.report(b, "read-only", kubectl)
}

// timings are those of several runs of one command.
type timings struct {
	seconds []float64
	peakMiB float64
}

func (t *timings) run(b *testing.B, env *harness.Env, args ...string) harness.Result {
	cmd, err := env.Command(b.Context(), "glassgate-compat", args...)
	harness.Must(b, err)
	start := time.Now()
	result := harness.Run(b, cmd)
	t.seconds, t.peakMiB = append(t.seconds, time.Since(start).Seconds()), max(t.peakMiB, peakMiB(cmd.ProcessState))
	return result
}

func (t *timings) median() float64 { return slices.Sorted(slices.Values(t.seconds))[len(t.seconds)/2] }

func (t *timings) report(b *testing.B, name string, yardstick timings) {
	b.ReportMetric(t.median(), name+"-s")
	b.ReportMetric(t.median()/yardstick.median(), name+"-times")
	b.ReportMetric(t.peakMiB, name+"-MiB")
}

func peakMiB(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}

// storeRoutes has the API server make one object in another group, and writes
// copies of it straight to etcd, which is a hundred times faster.
func storeRoutes(b *testing.B, env *harness.Env, count int) {
	env.Apply(b, "", strings.ReplaceAll(gateCRD+"---"+gateObject, "GROUP", "model.example.com"))
	var model bytes.Buffer
	stored := env.Kubectl(b, "get", "--raw", "/apis/model.example.com/v1/namespaces/default/routes/the-name").OK().Stdout
	harness.Must(b, json.Compact(&model, []byte(strings.NewReplacer("model.example.com", "example.com", `"resourceVersion"`, `"selfLink"`).Replace(stored))))

	const perTransaction = 125
	for first := 0; first < count; first += perTransaction {
		var puts []any
		for i := first; i < first+perTransaction; i++ {
			name := fmt.Sprintf("route-%06d", i)
			value := bytes.ReplaceAll(model.Bytes(), []byte("the-name"), []byte(name))
			if i%100 == 0 {
				value = bytes.Replace(value, []byte(`"port":`), []byte(`"legacy":"yes","port":`), 1)
			}
			puts = append(puts, map[string]any{"requestPut": map[string][]byte{"key": []byte("/registry/example.com/routes/default/" + name), "value": value}})
		}
		body, err := json.Marshal(map[string]any{"success": puts})
		harness.Must(b, err)
		response, err := http.Post(env.EtcdURL+"/v3/kv/txn", "application/json", bytes.NewReader(body))
		harness.Must(b, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			b.Fatalf("etcd answered %s", response.Status)
		}
	}
	env.Apply(b, "", strings.ReplaceAll(gateCRD, "GROUP", "example.com"))
	b.Logf("%d objects of %d bytes", count, model.Len())
}

func listRoutes(b *testing.B, env *harness.Env, want int) error {
	client := discovery.NewDiscoveryClientForConfigOrDie(env.Config).RESTClient()
	for token, pages := "", 1; ; pages++ {
		page, err := client.Get().AbsPath("/apis/example.com/v1/routes").Param("limit", "500").Param("continue", token).DoRaw(b.Context())
		if err != nil {
			return err
		}
		_, rest, _ := bytes.Cut(page, []byte(`"continue":"`))
		next, _, _ := bytes.Cut(rest, []byte(`"`))
		if token = string(next); token == "" && pages*500 != want {
			return fmt.Errorf("the list ended after %d pages", pages)
		} else if token == "" {
			return nil
		}
	}
}
