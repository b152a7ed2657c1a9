// Package writeback tests `kubectl glassgate write-back` against a real API server, with no Argo CD and no forge.
package writeback

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/fixture"
	"github.com/glassgate/glassgate/test/harness"
)

var env *harness.Env

func TestMain(m *testing.M) { os.Exit(harness.Main(m, harness.Options{Glassgate: true}, &env)) }

var deployment = fixture.Web().Named("shop-web").String()

// incident is an open emergency, and the checkout of someone with only the edit role.
type incident struct {
	*testing.T
	namespace, dir string
	oncall         *harness.Identity
}

func newIncident(t *testing.T, files map[string]string) *incident {
	t.Parallel()
	i := &incident{T: t, namespace: env.Namespace(t, "enforce"), dir: t.TempDir()}
	i.oncall = env.User(t, "oncall-"+i.namespace, "edit")
	env.Apply(t, i.namespace, deployment)
	harness.Must(t, harness.WriteFiles(i.dir, files))
	i.git("init", "--quiet")
	i.git("add", ".")
	i.kubectl("glassgate", "open", "--reason", "INC-7").OK()
	return i
}

func (i *incident) run(name string, args ...string) harness.Result {
	i.Helper()
	cmd, err := i.oncall.Command(i.Context(), name, args...)
	harness.Must(i, err)
	cmd.Dir = i.dir
	return harness.Run(i, cmd)
}

func (i *incident) git(args ...string) string { return i.run("git", args...).OK().Stdout }

func (i *incident) kubectl(args ...string) harness.Result {
	i.Helper()
	return i.run("kubectl", append(args, "-n", i.namespace)...)
}

func (i *incident) writeBack(args ...string) harness.Result {
	i.Helper()
	return i.kubectl(append([]string{"glassgate", "write-back"}, args...)...)
}

func (i *incident) expect(name, want string) {
	i.Helper()
	if got, err := os.ReadFile(filepath.Join(i.dir, name)); err != nil || string(got) != want {
		i.Errorf("%s is %q, %v; want %q", name, got, err, want)
	}
}

func TestPlainManifests(t *testing.T) {
	crlf := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	i := newIncident(t, map[string]string{"my app/web.yaml": crlf(deployment)})
	harness.Must(t, harness.WriteFiles(i.dir, map[string]string{"my app/web.yaml": crlf("# not committed\n" + deployment), "notes": "mine"}))
	i.kubectl("scale", "deploy/shop-web", "--replicas=5").OK()
	i.kubectl("expose", "deploy/shop-web", "--port=80").OK()

	i.writeBack("deploy/shop-web", "--source", "my app", "--dry-run").OK("-  replicas: 2 # enough so far\n+  replicas: 5 # enough so far\n", "Nothing was written")
	i.expect("my app/web.yaml", crlf("# not committed\n"+deployment))

	i.writeBack("deploy/shop-web", "svc/shop-web", "--source", "my app").OK("+++ b/my app/service-shop-web.yaml", "Written")
	i.expect("my app/web.yaml", crlf("# not committed\n"+strings.Replace(deployment, "replicas: 2", "replicas: 5", 1)))
	i.expect("my app/service-shop-web.yaml",
		"apiVersion: v1\nkind: Service\nmetadata:\n  name: shop-web\nspec:\n  ports:\n    - port: 80\n      targetPort: 80\n  selector:\n    app: shop-web\n")
	if status := i.git("status", "--porcelain"); status != "AM \"my app/web.yaml\"\n?? \"my app/service-shop-web.yaml\"\n?? notes\n" {
		t.Errorf("git status is\n%s", status)
	}
	i.writeBack("deploy", "shop-web", "--source", "my app").OK("already has")
}

func TestOverlay(t *testing.T) {
	i := newIncident(t, map[string]string{
		"base/web.yaml": strings.Replace(deployment, "name: shop-web", "name: web", 1), "base/kustomization.yaml": "resources: [web.yaml]\nnamePrefix: shop-\n",
		"prod/kustomization.yaml": "resources:\n- ../base\n",
	})
	i.kubectl("set", "image", "deploy/shop-web", "web=shop/web:1.10").OK()
	i.writeBack("deploy/shop-web", "--source", "base").Exits(1, "Stalled (SharedFile)", "prod/kustomization.yaml", "- \"shop/web:1.9\"\n+ \"shop/web:1.10\"\n", "No file was changed")
	i.writeBack("deploy/shop-web", "--source", "base", "--shared", "--dry-run").OK("+++ b/base/web.yaml")
	i.writeBack("deploy/shop-web", "--source", "prod").OK()
	i.expect("prod/kustomization.yaml", "resources:\n- ../base\nimages:\n- name: shop/web\n  newTag: \"1.10\"\n")
}

func TestChart(t *testing.T) {
	template := strings.NewReplacer("shop-web", "{{ .Release.Name }}-web", "replicas: 2", "replicas: {{ .Values.size }}").Replace(deployment)
	i := newIncident(t, map[string]string{
		"chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "chart/values.yaml": "size: 1\n", "chart/templates/web.yaml": template,
		"prod.yaml": "size: 2\n",
	})
	i.kubectl("scale", "deploy/shop-web", "--replicas=5").OK()
	i.writeBack("deploy/shop-web", "--source", "chart").Exits(1, "Stalled (Conflict)", "--values")
	i.writeBack("deploy/shop-web", "--source", "chart", "-f", "prod.yaml", "--release", "other").Exits(1, "Stalled (NotInSource)", "other-web")
	i.writeBack("deploy/shop-web", "--source", "chart", "-f", "prod.yaml").OK()
	i.expect("prod.yaml", "size: 5\n")
}

func TestRefusals(t *testing.T) {
	i := newIncident(t, map[string]string{"app/web.yaml": deployment, "broken/web.yaml": deployment + "  oops: ["})
	i.kubectl("scale", "deploy/shop-web", "--replicas=5").OK()
	i.kubectl("create", "secret", "generic", "db", "--from-literal=password=hunter2").OK()

	if out := i.writeBack("deploy/shop-web", "secret/db", "--source", "app").Exits(1, "Stalled (Secret)", "data.password").Output(); strings.Contains(out, "aHVudGVy") {
		t.Error(out)
	}
	i.writeBack("deploy/shop-web", "--source", "broken").Exits(1, "Stalled (RenderFailed)", "broken/web.yaml", "line ")
	i.writeBack("deploy/shop-web", "--source", "nowhere").Exits(2, "nowhere does not exist")
	i.writeBack("deploy/shop-web", "--source", "app/web.yaml").Exits(2, "is not a folder")
	i.writeBack("deploy/shop-web", "--source", "app", "-f", "app/web.yaml").Exits(2, "has no Chart.yaml")
	i.writeBack("deploy/shop-web", "--dry-run").Exits(2, "need --source")
	i.writeBack("deploy/shop-web").Exits(1, "Stalled (RepositoryNotConfigured)", "--source DIR")
	if changed := i.git("diff", "--name-only"); changed != "" {
		t.Errorf("it changed %s", changed)
	}
}
