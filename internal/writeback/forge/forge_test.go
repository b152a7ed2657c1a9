package forge

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

type object = map[string]any

// dialect is how one forge's API documentation spells things.
type dialect struct {
	project, api, pulls, update, header, login, open string
	head, base, body, closeKey, closeValue           string
	duplicate                                        int
	encode                                           func(pr PullRequest, fork bool) object
}

func gitHubShape(pr PullRequest, fork bool) object {
	from := map[bool]int{false: 1, true: 2}[fork]
	o := object{
		"number": pr.Number, "html_url": pr.URL, "title": pr.Title, "body": pr.Body, "state": pr.State,
		"head": object{"ref": pr.Branch, "label": pr.Branch, "repo_id": from, "repo": object{"id": from}},
		"base": object{"ref": pr.Base, "label": pr.Base, "repo_id": 1, "repo": object{"id": 1}},
	}
	if pr.State == Merged {
		o["state"], o["merged"], o["merged_at"] = "closed", true, "2026-01-01T00:00:00Z"
	}
	return o
}

var dialects = map[string]dialect{
	"gitea": {
		"git/team/repo", "/git", "/git/api/v1/repos/team/repo/pulls", "PATCH", "Authorization", "token secret", "open",
		"head", "base", "body", "state", "closed", http.StatusConflict, gitHubShape,
	},
	"github": {
		"team/repo", "/api/v3", "/api/v3/repos/team/repo/pulls", "PATCH", "Authorization", "Bearer secret", "open",
		"head", "base", "body", "state", "closed", http.StatusUnprocessableEntity, gitHubShape,
	},
	"gitlab": {
		"git/team/sub/repo", "/git", "/git/api/v4/projects/team%2Fsub%2Frepo/merge_requests", "PUT", "Private-Token", "secret", "opened",
		"source_branch", "target_branch", "description", "state_event", "close", http.StatusConflict,
		func(pr PullRequest, fork bool) object {
			return object{
				"iid": pr.Number, "web_url": pr.URL, "title": pr.Title, "description": pr.Body,
				"state": strings.Replace(string(pr.State), "open", "opened", 1), "source_branch": pr.Branch, "target_branch": pr.Base,
				"source_project_id": map[bool]int{false: 1, true: 2}[fork], "target_project_id": 1,
			}
		},
	},
}

type server struct {
	dialect
	*http.ServeMux
	config Config
	prs    []PullRequest
	// fault, if set, answers every request.
	fault http.HandlerFunc
	calls int
}

func start(t *testing.T, kind string) *server {
	s := &server{dialect: dialects[kind], ServeMux: http.NewServeMux()}
	s.handle("GET "+s.pulls, s.list)
	s.handle("POST "+s.pulls, s.create)
	s.handle("GET "+s.pulls+"/{n}", s.one)
	s.handle(s.update+" "+s.pulls+"/{n}", s.one)
	site := httptest.NewTLSServer(s)
	t.Cleanup(site.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	s.config = Config{Kind: kind, APIURL: site.URL + s.api, Project: s.project, Token: "secret", CA: ca}
	return s
}

func (s *server) handle(pattern string, handler func(http.ResponseWriter, *http.Request, object) (int, any)) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if s.calls++; s.fault != nil {
			s.fault(w, r)
			return
		}
		var in object
		_ = json.NewDecoder(r.Body).Decode(&in)
		code, out := http.StatusUnauthorized, any(object{"message": "Bad credentials"})
		if r.Header.Get(s.header) == s.login {
			code, out = handler(w, r, in)
		}
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(out)
	})
}

// list gives one pull request a page.
func (s *server) list(w http.ResponseWriter, r *http.Request, _ object) (int, any) {
	prs := slices.DeleteFunc(slices.Clone(s.prs), func(pr PullRequest) bool { return pr.State != Open && r.FormValue("state") == s.open })
	page, _ := strconv.Atoi(r.FormValue("page"))
	if page > len(prs) {
		return http.StatusOK, []object{}
	}
	if page < len(prs) {
		w.Header().Set("Link", fmt.Sprintf(`<https://%s%s?page=%d>; rel="next"`, r.Host, s.pulls, page+1))
		w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
	}
	return http.StatusOK, []object{s.encode(prs[page-1], prs[page-1].Title == "from a fork")}
}

func (s *server) create(_ http.ResponseWriter, _ *http.Request, in object) (int, any) {
	pr := PullRequest{
		Number: int64(len(s.prs) + 1), URL: fmt.Sprint("page/", len(s.prs)+1), State: Open,
		Branch: in[s.head].(string), Base: in[s.base].(string), Title: in["title"].(string), Body: in[s.body].(string),
	}
	if slices.ContainsFunc(s.prs, func(o PullRequest) bool { return o.Branch == pr.Branch && o.State == Open }) {
		return s.duplicate, object{"message": "a pull request already exists"}
	}
	s.prs = append(s.prs, pr)
	return http.StatusCreated, s.encode(pr, false)
}

func (s *server) one(_ http.ResponseWriter, r *http.Request, in object) (int, any) {
	n, _ := strconv.Atoi(r.PathValue("n"))
	if n > len(s.prs) {
		return http.StatusNotFound, object{"message": "Not Found"}
	}
	pr := &s.prs[n-1]
	if r.Method != http.MethodGet {
		base, _ := in[s.base].(string)
		pr.Title, pr.Body, pr.Base = in["title"].(string), in[s.body].(string), cmp.Or(base, pr.Base)
	}
	if in[s.closeKey] == s.closeValue {
		pr.State = Closed
	}
	return http.StatusOK, s.encode(*pr, false)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestLifeOfAPullRequest(t *testing.T) {
	for kind := range dialects {
		t.Run(kind, func(t *testing.T) {
			s, ctx := start(t, kind), t.Context()
			s.prs = []PullRequest{{Number: 1, Branch: "old", State: Merged}, {Number: 2, Branch: "theirs", State: Open, Title: "from a fork"}}
			f := must(Connect(ctx, s.config))
			pr := must(f.Create(ctx, PullRequest{Branch: "glassgate/x", Base: "main", Title: "é", Body: "why"}))
			if pr != s.prs[2] {
				t.Fatalf("created %+v, but the forge has %+v", pr, s.prs[2])
			}
			if _, err := f.Create(ctx, pr); err == nil || !strings.Contains(err.Error(), "already exists") {
				t.Errorf("a duplicate gave %v", err)
			}
			if open := must(f.ListOpen(ctx)); len(open) != 2 || open[0].Branch != "" || open[1] != pr {
				t.Errorf("the open ones, over two pages, are %+v", open)
			}
			for _, state := range []State{Open, Closed} {
				pr.Body, pr.State, pr.Base = "now "+string(state), state, "release"
				if err := f.Update(ctx, pr); err != nil || must(f.Get(ctx, 3)) != pr {
					t.Errorf("after an update: %+v, %v", s.prs[2], err)
				}
			}
			if got := must(f.Get(ctx, 1)); got.State != Merged {
				t.Errorf("a merged one is %q", got.State)
			}
			if _, err := f.Get(ctx, 9); !errors.Is(err, ErrNotFound) {
				t.Errorf("a missing one gave %v", err)
			}
		})
	}
}

func TestRateLimits(t *testing.T) {
	soon := strconv.FormatInt(time.Now().Add(50*time.Minute).Unix(), 10)
	for _, c := range []struct {
		kind    string
		code    int
		headers http.Header
	}{
		{"github", 403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {soon}}},
		{"github", 403, http.Header{"Retry-After": {"3000"}}},
		{"gitlab", 429, http.Header{"Ratelimit-Reset": {soon}}},
		{"gitea", 429, http.Header{"Retry-After": {"3000"}}},
	} {
		s := start(t, c.kind)
		s.fault = func(w http.ResponseWriter, _ *http.Request) {
			for name, values := range c.headers {
				w.Header()[name] = values
			}
			w.WriteHeader(c.code)
		}
		_, err := must(Connect(t.Context(), s.config)).ListOpen(t.Context())
		if limit, ok := errors.AsType[*RateLimitError](err); !ok || limit.Wait < 40*time.Minute || limit.Wait > 50*time.Minute || s.calls != 1 {
			t.Errorf("%+v: got %v (%+v) after %d calls", c, err, limit, s.calls)
		}
	}
}

func TestASecondaryLimitStopsAllRequestsOfACredential(t *testing.T) {
	s := start(t, "github")
	s.config.Limit = &Limit{}
	s.fault = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "4000")
		w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
		http.Error(w, `{"message": "You have exceeded a secondary rate limit."}`, http.StatusForbidden)
	}
	for range 2 {
		_, err := must(Connect(t.Context(), s.config)).ListOpen(t.Context())
		if limit, ok := errors.AsType[*RateLimitError](err); !ok || limit.Wait.Round(time.Minute) != time.Minute || s.calls != 1 {
			t.Errorf("got %v (%+v) after %d calls", err, limit, s.calls)
		}
	}
}

func TestWritesTakeTurns(t *testing.T) {
	limit, now := &Limit{}, time.Now()
	for i := range 3 {
		if read, write := must(limit.admit(now, false)), must(limit.admit(now, true)); read != 0 || write != time.Duration(i)*time.Second {
			t.Errorf("round %d: a read waits %s, and a write %s", i, read, write)
		}
	}
}

func TestDraftsReviewersAndLabels(t *testing.T) {
	for kind, want := range map[string][]string{
		"github": {`"draft":true`, `/pulls/1/requested_reviewers {"reviewers":["ann"],"team_reviewers":["sre"]}`, `/issues/1/labels ["urgent"]`},
		"gitlab": {`"title":"Draft: t"`, `/merge_requests/1 {"reviewer_ids":[7],"add_labels":"urgent"}`},
	} {
		s, sent := start(t, kind), ""
		s.config.Reviewers, s.config.Labels = map[string][]string{"github": {"ann", "team/sre"}, "gitlab": {"ann"}}[kind], []string{"urgent"}
		s.fault = func(w http.ResponseWriter, r *http.Request) {
			sent += r.URL.Path + " " + string(must(io.ReadAll(r.Body)))
			reply := `{"number": 1, "iid": 1}`
			if r.FormValue("username") == "ann" || strings.HasSuffix(r.URL.Path, "/labels") {
				reply = `[{"id": 7}]`
			}
			_, _ = io.WriteString(w, reply)
		}
		s.Handle("/", s.fault)
		f := must(Connect(t.Context(), s.config))
		must(0, f.Invite(t.Context(), must(f.Create(t.Context(), PullRequest{Branch: "b", Base: "main", Title: "t", Draft: true}))))
		for _, part := range want {
			if !strings.Contains(sent, part) {
				t.Errorf("%s was not sent %s, but\n%s", kind, part, sent)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect took the token elsewhere") }))
	defer elsewhere.Close()
	for kind := range dialects {
		for want, fault := range map[string]http.HandlerFunc{
			"Bad credentials": nil,
			"502":             func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) },
			"check apiURL":    http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
		} {
			s := start(t, kind)
			s.fault, s.config.Token = fault, "expired-token"
			_, err := must(Connect(t.Context(), s.config)).Create(t.Context(), PullRequest{Branch: "b", Base: "main", Title: "t"})
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "expired-token") || s.calls != 1 {
				t.Errorf("%s: got %v after %d calls, want %q after one", kind, err, s.calls, want)
			}
		}
	}
}

func TestGitHubApp(t *testing.T) {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	s := start(t, "github")
	asApp := func(reply string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var claims jwt.RegisteredClaims
			var scope struct{ Repositories []string }
			_ = json.NewDecoder(r.Body).Decode(&scope)
			_, err := jwt.ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil })
			if err != nil || claims.Issuer != "42" || r.Method == http.MethodPost && !slices.Equal(scope.Repositories, []string{"repo"}) {
				t.Errorf("%s came from %q for %v: %v", r.URL, claims.Issuer, scope, err)
			}
			_, _ = w.Write([]byte(reply))
		}
	}
	s.Handle("GET /api/v3/repos/team/repo/installation", asApp(`{"id": 7}`))
	s.Handle("POST /api/v3/app/installations/7/access_tokens", asApp(`{"token": "secret"}`))
	s.config.Token, s.config.AppID = "", 42
	s.config.AppKey = pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})

	f := must(Connect(t.Context(), s.config))
	must(f.ListOpen(t.Context()))
	if user, password := f.GitLogin(); user != "x-access-token" || password != "secret" {
		t.Errorf("Git would log in as %s:%s", user, password)
	}
	s.config.Project = "team/other"
	if _, err := Connect(t.Context(), s.config); !errors.Is(err, ErrNotFound) {
		t.Errorf("where the App is not installed: %v", err)
	}
}
