package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/hack/toolset"
)

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
	chart     = `-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/templates/cm.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data: {{ toJson .Values }}
`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// workspace makes a repository from an archive. A file that holds "-> target" is a link.
func workspace(t *testing.T, archive string) Workspace {
	root := filepath.Join(t.TempDir(), "repo")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(root, file.Name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if target, link := strings.CutPrefix(string(file.Data), "-> "); link {
			must(0, errors.Join(err, os.Symlink(strings.TrimSpace(target), name)))
		} else {
			must(0, errors.Join(err, os.WriteFile(name, file.Data, 0o600)))
		}
	}
	return Workspace{Roots: map[string]string{"": root}}
}

func renderer(t *testing.T) *Renderer {
	r := &Renderer{Helm: must(must(toolset.New()).Path(t.Context(), "helm"))}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func source(options string) Source {
	s := Source{
		Folder: File{Path: "app"}, Application: "shop", Namespace: "prod",
		Refs: map[string]string{"values": ""}, Env: map[string]string{"ARGOCD_APP_NAME": "shop"},
	}
	must(0, yaml.Unmarshal([]byte(options), &s.Options))
	return s
}

func render(t *testing.T, r *Renderer, w Workspace, s Source) (string, error) {
	s, err := s.Resolve(w)
	if err != nil {
		return "", err
	}
	rendering, err := r.Render(t.Context(), w, s)
	var text string
	for _, omitted := range rendering.Omitted {
		text += "without " + omitted + "\n"
	}
	for _, o := range rendering.Objects {
		text += o.File.Path + " " + strings.ReplaceAll(string(must(json.Marshal(o.Object))), `"`, "") + "\n"
	}
	return text, err
}

func TestArgoCDOptions(t *testing.T) {
	cm := func(file, name string) string { return "-- " + file + " --\n" + fmt.Sprintf(configMap, name) }
	for name, c := range map[string]struct{ archive, options, want string }{
		"directory": {
			cm("app/a.yaml", "a") + cm("app/sub/b.yml", "b") + cm("app/sub/not.yml", "c") + cm("app/d.txt", "d") +
				cm("app/e.yaml", "e") + "# +argocd:skip-file-rendering\n-- app/other.yaml --\n{{ no manifest\n",
			"directory: {recurse: true, exclude: '{*not*,x}'}",
			"app/a.yaml {apiVersion:v1,kind:ConfigMap,metadata:{name:a}}\napp/sub/b.yml {apiVersion:v1,kind:ConfigMap,metadata:{name:b}}\n",
		},
		"kustomize": {
			`-- base/kustomization.yaml --
resources: [pod.yaml]
-- base/pod.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: c, image: "web:1"}]}}}}
-- app/kustomization.yaml --
resources: [../base]
images: [{name: web, newName: mirror/web}]
-- app/.argocd-source-shop.yaml --
kustomize: {images: ["web=*:3"]}
`,
			`kustomize: {namePrefix: eu-, images: ["web:2"], replicas: [{name: web, count: "4"}], commonAnnotations: {app: $ARGOCD_APP_NAME}, commonAnnotationsEnvsubst: true}`,
			"base/pod.yaml {apiVersion:apps/v1,kind:Deployment,metadata:{annotations:{app:shop},name:eu-web}," +
				"spec:{replicas:4,template:{metadata:{annotations:{app:shop}},spec:{containers:[{image:mirror/web:3,name:c}]}}}}\n",
		},
		"patterns of value files": {
			chart + "-- app/env/b.yaml --\n{a: b, b: b}\n-- app/env/a.yaml --\n{a: a}\n-- app/last.yaml --\n{b: last}\n",
			"helm: {valueFiles: [env/*.yaml, last.yaml]}",
			"app/templates/cm.yaml {apiVersion:v1,data:{a:b,b:last},kind:ConfigMap,metadata:{name:shop,namespace:prod}}\n",
		},
		"helm": {
			chart + "-- app/values.yaml --\n{a: chart, b: chart, c: chart, d: chart}\n-- env/shop.yaml --\n{b: file, c: file, d: file}\n-- app/e.txt --\nx\n",
			`helm: {valueFiles: [$values/env/$ARGOCD_APP_NAME.yaml, absent.yaml], ignoreMissingValueFiles: true,
			  valuesObject: {c: inline, d: inline}, parameters: [{name: d, value: "p,q"}], fileParameters: [{name: e, path: e.txt}]}`,
			`app/templates/cm.yaml {apiVersion:v1,data:{a:chart,b:file,c:inline,d:p,q,e:x\n},kind:ConfigMap,metadata:{name:shop,namespace:prod}}` + "\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := render(t, renderer(t), workspace(t, c.archive), source(strings.ReplaceAll(c.options, "\t", " "))); err != nil || got != c.want {
				t.Errorf("got %v\n%swant\n%s", err, got, c.want)
			}
		})
	}
}

func TestChartFromARepository(t *testing.T) {
	r, w, packages := renderer(t), workspace(t, chart+"-- app/values.yaml --\na: chart\n"), t.TempDir()
	site := httptest.NewServer(http.FileServer(http.Dir(packages)))
	defer site.Close()
	must(r.runHelm(t.Context(), nil, "package", w.OnDisk(File{Path: "app"}), "--destination", packages))
	must(r.runHelm(t.Context(), nil, "repo", "index", packages))

	w = workspace(t, "-- prod.yaml --\nb: file\n-- app/Chart.yaml --\n"+
		"{apiVersion: v2, name: umbrella, version: 1.0.0, dependencies: [{name: app, alias: sub, version: 1.x, repository: '"+site.URL+"'}]}\n")
	remote := source("helm: {valueFiles: [values.yaml, $values/prod.yaml]}")
	remote.RemoteChart = &RemoteChart{Repository: site.URL, Name: "app", Version: "1.0.0"}
	for want, s := range map[string]Source{"data:{a:chart,b:file}": remote, "umbrella/charts/sub/templates/cm.yaml": source("")} {
		if got, err := render(t, r, w, s); err != nil || !strings.Contains(got, want) {
			t.Errorf("got %v, %s; want %s", err, got, want)
		}
	}
}

func TestWhatIsNotRendered(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("rendering asked for %s", r.URL) }))
	defer site.Close()
	outside := "-- ../outside.yaml --\n" + fmt.Sprintf(configMap, "outside")
	link, kustomization := "\n-> ../../outside.yaml\n", "-- app/kustomization.yaml --\n"
	for name, c := range map[string]struct{ archive, options, want string }{
		"plain link":       {"-- app/a.yaml --" + link, "", "out of the repository"},
		"kustomize link":   {"-- app/a.yaml --" + link + kustomization + "resources: [a.yaml]", "", "outside the repository"},
		"kustomize parent": {kustomization + "resources: [../../outside.yaml]", "", "outside the repository"},
		"chart link":       {chart + "-- app/a.txt --" + link, "", "out of the repository"},
		"value file":       {chart, "helm: {valueFiles: [../../outside.yaml]}", "out of the repository"},
		"submodule":        {"-- .gitmodules --\n[submodule \"base\"]\n\tpath = base\n" + kustomization + "resources: [../base]", "", "submodule base"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := render(t, renderer(t), workspace(t, outside+c.archive), source(c.options))
			if _, ok := errors.AsType[*UnsupportedError](err); !ok || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
	t.Run("remote schema", func(t *testing.T) {
		schema := "-- app/values.schema.json --\n" + `{"$ref": "` + site.URL + `/schema.json"}`
		if _, err := render(t, renderer(t), workspace(t, chart+schema), source("")); err != nil {
			t.Error(err)
		}
	})
}

func TestWhatIsOmitted(t *testing.T) {
	const encrypted = "-- app/secrets.yaml --\n{port: 'ENC[AES256_GCM,data:x,type:int]', sops: {mac: x}}\n"
	plugin := "-- app/kustomization.yaml --\n{resources: [a.yaml], generators: [g.yaml]}\n-- app/g.yaml --\n{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: g}}\n"
	for name, c := range map[string]struct {
		archive, options string
		want             []string
	}{
		"value address":    {chart, "helm: {valueFiles: ['http://127.0.0.1:1/v.yaml']}", []string{"without a value file at a http address"}},
		"encrypted values": {chart + encrypted, "helm: {valueFiles: ['secrets://secrets.yaml']}", []string{"without the encrypted values in app/secrets.yaml", "data:{port:1}"}},
		"kustomize plugin": {plugin + "-- app/a.yaml --\n" + fmt.Sprintf(configMap, "a"), "", []string{"without ", "ksops", "app/a.yaml"}},
		"Argo CD plugin":   {chart, "plugin: {name: x}", []string{"without its Argo CD plugin", "name:shop"}},
	} {
		got, err := render(t, renderer(t), workspace(t, c.archive), source(c.options))
		for _, want := range c.want {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("%s: got %v, %s; want %s", name, err, got, want)
			}
		}
	}
}

func TestARemoteManifest(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, configMap, "far") }))
	defer site.Close()
	w := workspace(t, "-- app/kustomization.yaml --\n{namePrefix: eu-, resources: ['"+site.URL+"/install.yaml']}")
	if got, err := render(t, renderer(t), w, source("")); err != nil || !strings.Contains(got, "name:eu-far") {
		t.Errorf("got %v, %s", err, got)
	}
}

func TestProgramsSeeNoCredentials(t *testing.T) {
	t.Setenv("FORGE_TOKEN", "s3cret")
	if out, err := renderer(t).run(t.Context(), "/usr/bin/env", nil, nil, nil); err != nil || strings.Contains(string(out), "s3cret") {
		t.Errorf("got %v:\n%s", err, out)
	}
}

func TestTimeLimit(t *testing.T) {
	r := renderer(t)
	r.Timeout = 300 * time.Millisecond
	endless := "-- app/templates/slow.yaml --\n{{ $l := until 9999 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}"
	if _, err := render(t, r, workspace(t, chart+endless), source("")); err == nil || !strings.Contains(err.Error(), "longer than 300ms") {
		t.Errorf("got %v", err)
	}
}
