package gate

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/test/harness"
)

// forge stands in for the comments of pull request 7 on GitHub and on GitLab, and for where a snapshot is kept.
type forge struct {
	mu       sync.Mutex
	comments []string
}

func (f *forge) serve(t *testing.T, snapshot string) string {
	routes := http.NewServeMux()
	route := func(pattern, header, credential string, handler http.HandlerFunc) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(header) != credential {
				http.Error(w, "who are you?", http.StatusUnauthorized)
				return
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			handler(w, r)
		})
	}
	route("GET /snapshot", "Authorization", "Bearer for-the-snapshot", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, snapshot) })
	route("GET /repos/team/shop/issues/7/comments", "Authorization", "Bearer for-comments", f.list)
	route("POST /repos/team/shop/issues/7/comments", "Authorization", "Bearer for-comments", f.save)
	route("PATCH /repos/team/shop/issues/comments/{id}", "Authorization", "Bearer for-comments", f.save)
	route("GET /projects/3/merge_requests/7/notes", "Private-Token", "for-comments", f.list)
	route("POST /projects/3/merge_requests/7/notes", "Private-Token", "for-comments", f.save)
	route("PUT /projects/3/merge_requests/7/notes/{id}", "Private-Token", "for-comments", f.save)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}

func (f *forge) list(w http.ResponseWriter, _ *http.Request) {
	var all []object
	for id, body := range f.comments {
		all = append(all, object{"id": id, "body": body})
	}
	_ = json.NewEncoder(w).Encode(all)
}

func (f *forge) save(_ http.ResponseWriter, r *http.Request) {
	comment := struct{ Body string }{r.PostFormValue("body")}
	if r.Header.Get("Content-Type") == "application/json" {
		_ = json.NewDecoder(r.Body).Decode(&comment) // The test looks at what was saved.
	}
	if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
		f.comments[id] = comment.Body
	} else {
		f.comments = append(f.comments, comment.Body)
	}
}

// ciStep is one script of a job.
type ciStep struct {
	script    string
	variables map[string]string
	// always is set if it also runs after a failure.
	always bool
}

func readExample(t *testing.T, name string, into any) {
	content, err := os.ReadFile(env.Path("manifests", "ci", name))
	harness.Must(t, err)
	harness.Must(t, yaml.Unmarshal(content, into))
}

func githubSteps(t *testing.T, url string) (steps []ciStep) {
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []struct {
				ID, Run, If string
				Env         map[string]string
			}
		}
	}
	readExample(t, "github-actions.yaml", &workflow)
	fill := strings.NewReplacer("${{ vars.SNAPSHOT_URL }}", url+"/snapshot", "${{ secrets.SNAPSHOT_TOKEN }}", "for-the-snapshot",
		"${{ github.token }}", "for-comments", "${{ github.event.number }}", "7")
	job := workflow.Jobs["check"]
	for _, step := range job.Steps {
		variables := map[string]string{"GITHUB_API_URL": url, "GITHUB_REPOSITORY": "team/shop", "RUNNER_TEMP": filepath.Join(env.Dir, "tmp"), "OVERLAY": job.Env["OVERLAY"]}
		for name, value := range step.Env {
			variables[name] = fill.Replace(value)
		}
		if step.Run != "" && step.ID != "install" {
			steps = append(steps, ciStep{step.Run, variables, strings.Contains(step.If, "!cancelled()")})
		}
	}
	return steps
}

func gitlabSteps(t *testing.T, url string) []ciStep {
	var jobs map[string]struct {
		Variables   map[string]string
		Script      []string
		AfterScript []string `json:"after_script"`
	}
	readExample(t, "gitlab-ci.yaml", &jobs)
	job := jobs["glassgate"]
	variables := map[string]string{
		"CI_API_V4_URL": url, "CI_MERGE_REQUEST_PROJECT_ID": "3", "CI_MERGE_REQUEST_IID": "7", "OVERLAY": job.Variables["OVERLAY"],
		"SNAPSHOT_URL": url + "/snapshot", "SNAPSHOT_TOKEN": "for-the-snapshot", "COMMENT_TOKEN": "for-comments",
	}
	return []ciStep{{strings.Join(job.Script, "\n"), variables, false}, {strings.Join(job.AfterScript, "\n"), variables, true}}
}

// runJob runs steps in a checkout, with no credentials for the cluster, and returns the first exit code that is not 0.
func runJob(t *testing.T, checkout string, steps []ciStep) (exitCode int) {
	var path []string
	for _, tool := range []string{"glassgate-compat", "kustomize", "curl", "jq"} {
		path = append(path, filepath.Dir(env.Program(t, tool)))
	}
	for _, step := range steps {
		if exitCode != 0 && !step.always {
			continue
		}
		cmd, err := env.Command(t.Context(), "bash", "-eo", "pipefail", "-c", step.script)
		harness.Must(t, err)
		cmd.Dir = checkout
		cmd.Env = []string{"HOME=" + checkout, "TMPDIR=" + t.TempDir(), "PATH=" + strings.Join(append(path, os.Getenv("PATH")), ":")}
		for name, value := range step.variables {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		if result := harness.Run(t, cmd); step.always {
			result.OK()
		} else {
			exitCode = result.Code
		}
	}
	return exitCode
}

func TestTheExamplesForCI(t *testing.T) {
	s := newSandbox(t)
	s.do(false, widgets(version("v1*", both)), widget("v1", "a", "timeout: 1s"))
	snapshot := s.snapshot(env.Identity)
	for report, stepsOf := range map[string]func(*testing.T, string) []ciStep{"glassgate.sarif": githubSteps, "glassgate.xml": gitlabSteps} {
		const quote = "> ### Blocked\n> <!-- glassgate -->\n\nWhy?"
		host := &forge{comments: []string{quote}}
		steps := stepsOf(t, host.serve(t, snapshot))
		for _, push := range []struct {
			spec, verdict string
			exitCode      int
		}{{size, "### Blocked", 1}, {both, "### Passed", 0}} {
			checkout := t.TempDir()
			harness.Must(t, harness.WriteFiles(checkout, map[string]string{
				"overlays/prod/kustomization.yaml": "resources: [crd.yaml]", "overlays/prod/crd.yaml": s.fill(widgets(version("v1*", push.spec))),
			}))
			exitCode := runJob(t, checkout, steps)
			if exitCode != push.exitCode || len(host.comments) != 2 || host.comments[0] != quote || !strings.HasPrefix(host.comments[1], push.verdict) {
				t.Fatalf("the job with %s exits with %d, and the comments are %q", report, exitCode, host.comments)
			}
			written, err := os.ReadFile(filepath.Join(checkout, report))
			harness.Must(t, err)
			if found := strings.Contains(string(written), "widgets."+s.group); found != (exitCode == 1) {
				t.Errorf("%s is %s", report, written)
			}
		}
	}
}
