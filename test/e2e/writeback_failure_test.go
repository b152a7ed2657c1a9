//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"code.gitea.io/sdk/gitea"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/git"
	"github.com/glassgate/glassgate/internal/writeback/propose"
	"github.com/glassgate/glassgate/test/harness"
)

// unreliableGitea passes requests on to Gitea, through a function that can get in the way.
type unreliableGitea struct {
	url       string
	interfere atomic.Pointer[interference]
}

type interference func(w http.ResponseWriter, r *http.Request, gitea http.Handler)

func newUnreliableGitea(t *testing.T) *unreliableGitea {
	target, err := url.Parse(env.Gitea.URL)
	harness.Must(t, err)
	g, proxy := &unreliableGitea{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*g.interfere.Load())(w, r, proxy) }))
	t.Cleanup(server.Close)
	g.url = server.URL
	g.mend()
	return g
}

func (g *unreliableGitea) set(f interference) { g.interfere.Store(&f) }

func (g *unreliableGitea) mend() {
	g.set(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) { gitea.ServeHTTP(w, r) })
}

func writeBackConfig(t *testing.T, gitURL, apiURL string) string {
	dir := t.TempDir()
	harness.Must(t, harness.WriteFiles(dir, map[string]string{
		"gitea/token": env.Gitea.Token + "\n",
		"config.yaml": fmt.Sprintf("repositories: [{url: %q, apiURL: %q, forge: gitea, credentials: gitea}]", gitURL+"/"+env.Gitea.User+"/", apiURL),
	}))
	return filepath.Join(dir, "config.yaml")
}

// proposer runs the controller's work for one debt by itself, with all its traffic through an unreliableGitea.
type proposer struct {
	*writeBack
	*unreliableGitea
	config propose.Config
	// sources are those of its Application.
	sources []gitops.Source
}

func (p *proposer) repoURL() string { return strings.Replace(p.app.Repo.URL, env.Gitea.URL, p.url, 1) }

func newProposer(t *testing.T) *proposer {
	repo, err := env.Gitea.NewRepo(t.Context(), env.Namespace(t, ""))
	harness.Must(t, err)
	_, err = repo.Push(t.Context(), "Add the store", plainStore)
	harness.Must(t, err)
	p := &proposer{writeBack: &writeBack{T: t, app: &harness.App{Repo: repo}}, unreliableGitea: newUnreliableGitea(t)}
	p.sources = []gitops.Source{{RepoURL: p.repoURL(), Path: "app", Renders: true, Options: []byte("{}")}}
	p.config, err = propose.LoadConfig(writeBackConfig(t, p.url, p.url))
	harness.Must(t, err)
	return p
}

// run starts from a debt that knows of no pull request, as after a crash. With 0 replicas the debt is settled.
func (p *proposer) run(ctx context.Context, reason string, replicas int) (*propose.Answer, error) {
	d := &propose.Debt{Debt: &v1alpha1.Debt{}, Due: replicas > 0}
	d.Spec.Object = v1alpha1.ObjectReference{APIGroup: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	d.Status = v1alpha1.DebtStatus{Phase: v1alpha1.DebtSettled, Operation: v1alpha1.OperationUpdate, Reasons: []string{reason}, Fields: []v1alpha1.OwedField{{
		FieldChange: v1alpha1.FieldChange{Path: "spec.replicas", Operation: v1alpha1.OperationUpdate, Old: field.Encode(2), New: field.Encode(replicas)},
	}}}
	if d.Change = writeback.ChangeOf(d.Debt, kind.Of(d.Spec.Object.GroupVersionKind()), nil); d.Due {
		d.Status.Phase = v1alpha1.DebtOpen
	}
	app := &gitops.Application{Sources: p.sources}
	err := propose.Job{Config: p.config, Memory: &propose.Memory{}, Name: v1alpha1.ApplicationReference{Name: "store"}, Application: app, Debts: []*propose.Debt{d}}.Run(ctx)
	return d.Answer, err
}

// crash runs until Gitea has carried out the nth write, whose reply is lost. It tells whether there was one.
func (p *proposer) crash(n int32, reason string, replicas int) bool {
	ctx, stop := context.WithCancel(p.Context())
	defer stop()
	var writes atomic.Int32
	p.set(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		isWrite := r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "git-upload-pack")
		if !isWrite || writes.Add(1) != n {
			gitea.ServeHTTP(w, r)
			return
		}
		gitea.ServeHTTP(httptest.NewRecorder(), r)
		stop()
		w.WriteHeader(http.StatusBadGateway)
	})
	defer p.mend()
	_, _ = p.run(ctx, reason, replicas)
	return writes.Load() >= n
}

func (p *proposer) open() (prs []*gitea.PullRequest) {
	for _, pr := range p.pullRequests() {
		if pr.State == gitea.StateOpen {
			prs = append(prs, pr)
		}
	}
	return prs
}

// A crash leaves nothing behind but what it wrote, so stopping after each write covers every step.
func TestWriteBackStoppedAfterEveryWrite(t *testing.T) {
	t.Parallel()
	p := newProposer(t)
	for n := int32(1); n <= 3; n++ {
		reason := fmt.Sprint("INC-", n)
		for _, replicas := range []int{5, 7, 0} { // Opening, updating and closing each take two writes.
			if crashed := p.crash(n, reason, replicas); crashed != (n <= 2) {
				t.Fatalf("going to %d replicas: write %d happened: %v", replicas, n, crashed)
			}
			answer, err := p.run(t.Context(), reason, replicas)
			harness.Must(t, err)
			open := p.open()
			switch {
			case len(p.pullRequests()) != int(n) || len(open) != min(replicas, 1):
				t.Fatalf("after write %d towards %d replicas there are %d pull requests, %d open", n, replicas, len(p.pullRequests()), len(open))
			case replicas == 0:
				if strings.Contains(p.git("ls-remote", "--heads", "origin"), "glassgate") {
					t.Errorf("after write %d the branch is left", n)
				}
			case answer.PullRequest != open[0].HTMLURL || !strings.Contains(open[0].Body, fmt.Sprint("+ ", replicas)) ||
				!strings.Contains(p.changedLines(open[0].Head.Name), fmt.Sprint("+  replicas: ", replicas)):
				t.Errorf("after write %d towards %d replicas: %+v\n%s", n, replicas, answer, open[0].Body)
			}
		}
	}
}

func TestWriteBackLosesAPushRace(t *testing.T) {
	t.Parallel()
	p := newProposer(t)
	_, err := p.run(t.Context(), "INC-7", 5)
	harness.Must(t, err)
	branch := p.open()[0].Head.Name
	p.git("fetch")
	p.git("checkout", branch)
	p.git("commit", "--allow-empty", "--message", "Say more")
	p.set(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			if _, err := p.app.Repo.Git(t.Context(), "push"); err != nil {
				t.Error(err)
			}
		}
		gitea.ServeHTTP(w, r)
	})
	if _, err := p.run(t.Context(), "INC-7", 7); !errors.Is(err, git.ErrRace) {
		t.Fatalf("got %v", err)
	}
	p.mend()
	answer, err := p.run(t.Context(), "INC-7", 7)
	harness.Must(t, err)
	if answer.Stall == nil || answer.Stall.Reason != writeback.BranchEdited || len(p.pullRequests()) != 1 ||
		!strings.HasPrefix(p.git("ls-remote", "origin", "refs/heads/"+branch), p.git("rev-parse", "HEAD")) {
		t.Errorf("got %+v, or the person's commit is gone", answer)
	}
}

// It restarts the shared controller, so it does not run in parallel.
func TestWriteBackSurvivesAnOutageAndAKill(t *testing.T) {
	forge, controller := newUnreliableGitea(t), env.Glassgate.Controller
	config := "--write-back-config=" + writeBackConfig(t, env.Gitea.URL, forge.url)
	controller.Terminate()
	harness.Must(t, controller.Start(t.Context(), config))
	defer func() {
		controller.Terminate()
		harness.Must(t, controller.Start(t.Context()))
	}()
	w := newWriteBack(t, plainStore, nil)

	forge.set(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	w.kubectl("glassgate", "open", "--reason", "INC-7").OK()
	w.scale(5)
	w.kubectl("glassgate", "close").OK()
	w.awaitStall("Unavailable")

	killed := make(chan struct{})
	forge.set(func(w http.ResponseWriter, r *http.Request, gitea http.Handler) {
		if r.Method != http.MethodPost {
			gitea.ServeHTTP(w, r)
			return
		}
		gitea.ServeHTTP(httptest.NewRecorder(), r)
		controller.Kill()
		forge.mend()
		close(killed)
	})
	harness.Eventually(t, func() error {
		select {
		case <-killed:
			return nil
		default:
			return errors.New("the controller has not tried again")
		}
	})
	if strings.Contains(controller.Log(), env.Gitea.Token) {
		t.Error("the token is in the log")
	}
	harness.Must(t, controller.Start(t.Context(), config))
	w.merge(w.awaitPullRequest("+ 5"))
	if n := len(w.pullRequests()); n != 1 {
		t.Errorf("there are %d pull requests", n)
	}
}
