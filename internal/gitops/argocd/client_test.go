package argocd

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// The real Argo CD is in test/e2e. These servers give the answers that it cannot be made to.
func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := New(Config{URL: server.URL + "/root/", Token: "hunter2\r\n"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestManifestsAskForEachSourcesRevision(t *testing.T) {
	for want, sourced := range map[string]Sourced{
		"revision=a":                    {Source: &Source{}},
		"revisions=a&sourcePositions=1": {Sources: []Source{{}}},
		"revisions=a&revisions=b&sourcePositions=1&sourcePositions=2": {Sources: []Source{{}, {}}},
	} {
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.String() != "/root/api/v1/applications/shop/manifests?"+want || r.Header.Get("Authorization") != "Bearer hunter2" {
				t.Errorf("got %s, want the query %s", r.URL, want)
			}
			fmt.Fprint(w, `{"manifests": ["{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\"}"]}`)
		})
		application := &Application{Spec: Spec{Sourced: sourced}}
		application.Name = "shop"
		objects, err := client.Manifests(t.Context(), application, []string{"a", "b"}[:len(sourced.AllSources())])
		if err != nil || len(objects) != 1 || objects[0].GetKind() != "ConfigMap" {
			t.Errorf("got %v, %v", objects, err)
		}
	}
}

func TestErrorsNameTheCauseAndNotTheToken(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"permission denied (the Application does not exist": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"message": "permission denied"}`, http.StatusForbidden)
		},
		"502: Bad Gateway":             func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusBadGateway) },
		"a redirect to /login":         func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
		"does not answer like the API": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"cannot reach Argo CD":         func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := serve(t, handler).Get(t.Context(), v1alpha1.ApplicationReference{Name: "shop"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want it to say %q", err, want)
		}
	}
}

func TestANameStaysOnePathElement(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got, want := r.URL.EscapedPath(), "/root/api/v1/applications/..%2Fclusters%3F"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		fmt.Fprint(w, "{}")
	})
	for name, valid := range map[string]bool{"../clusters?": true, "..": false, "": false} {
		if _, err := client.Get(t.Context(), v1alpha1.ApplicationReference{Name: name}); (err == nil) != valid {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestAPrivateCAAndARotatedToken(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"metadata": {"name": %q}}`, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	write := func(path string, content []byte) string {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	token := write(filepath.Join(t.TempDir(), "token"), []byte("old"))
	ca := write(filepath.Join(t.TempDir(), "ca"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	client, err := New(Config{URL: server.URL, TokenFile: token, CAFile: ca})
	if err != nil {
		t.Fatal(err)
	}
	write(token, []byte("new\n"))
	if got, err := client.Get(t.Context(), v1alpha1.ApplicationReference{Name: "shop"}); err != nil || got.Name != "Bearer new" {
		t.Errorf("got %v, %v", got, err)
	}
}
