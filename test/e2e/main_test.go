//go:build e2e

// Package e2e tests glassgate with real Argo CD, Flux and Gitea, all in one cluster.
package e2e

import (
	"os"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

// env is shared by all tests. Each works in a namespace and a repository of its own.
var env *harness.Env

func TestMain(m *testing.M) {
	values := map[string]any{"argocd": map[string]any{"guardApplications": "enforce"}}
	os.Exit(harness.Main(m, harness.Options{Glassgate: true, Values: values, GitOps: true, Flux: true, Progress: os.Stderr}, &env))
}
