package main

import (
	"context"
	"embed"
	"fmt"
	"os"
	"time"

	"github.com/glassgate/glassgate/test/harness"
)

//go:embed samples
var samples embed.FS

func sample(name string) string {
	content, err := samples.ReadFile("samples/" + name)
	if err != nil {
		panic(err)
	}
	return string(content)
}

// world is a cluster with glassgate, its people, and one managed namespace that has a Deployment.
type world struct {
	env                               *harness.Env
	oncall, colleague, admin, machine *harness.Identity
	namespace                         string
	// repo is nil without an engine, and app without Argo CD.
	repo *harness.Repo
	app  *harness.App
}

// newWorld starts a world. Under an engine the namespace is always demo.
func newWorld(ctx context.Context, options harness.Options, namespace string) (*world, error) {
	options.Glassgate, options.GitPolling, options.Progress = true, 10*time.Second, os.Stdout
	env, err := harness.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	w := &world{env: env, namespace: namespace}
	deploy := w.deployDirectly
	switch {
	case options.GitOps:
		w.namespace, deploy = "demo", w.deployFromGit
	case options.Flux:
		w.namespace, deploy = "demo", w.deployWithFlux
	}
	for _, step := range []func(context.Context) error{w.addIdentities, w.addNamespace, deploy, env.AwaitCallerCheck} {
		if err := step(ctx); err != nil {
			env.Stop()
			return nil, err
		}
	}
	return w, nil
}

func (w *world) addIdentities(ctx context.Context) (err error) {
	for _, person := range []struct {
		identity   **harness.Identity
		name, role string
	}{{&w.oncall, "oncall", "edit"}, {&w.colleague, "colleague", "edit"}, {&w.admin, "admin", "cluster-admin"}} {
		if *person.identity, err = w.env.NewUser(person.name); err != nil {
			return err
		}
		if err := w.env.Grant(ctx, *person.identity, person.role, ""); err != nil {
			return err
		}
	}
	if w.machine, err = w.env.NewServiceAccount(ctx, harness.ArgoCDNamespace, "argocd-application-controller"); err != nil {
		return err
	}
	return w.env.Grant(ctx, w.machine, "cluster-admin", "")
}

func (w *world) addNamespace(ctx context.Context) error {
	return w.machine.ApplyYAML(ctx, "", fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels: {glassgate.dev/mode: enforce}
`, w.namespace))
}

func (w *world) deployDirectly(ctx context.Context) error {
	return w.machine.ApplyYAML(ctx, w.namespace, sample("checkout.yaml"))
}

func (w *world) deployFromGit(ctx context.Context) error {
	fmt.Println("Syncing the Application demo through the gate...")
	repo, err := w.env.Gitea.NewRepo(ctx, "demo")
	if err != nil {
		return err
	}
	w.repo = repo
	files, err := w.env.AddHook(ctx, "demo", "demo", nil)
	if err != nil {
		return err
	}
	files["demo/checkout.yaml"] = sample("checkout.yaml")
	commit, err := repo.Push(ctx, "Deploy checkout", files)
	if err != nil {
		return err
	}
	if w.app, err = w.env.ArgoCD.CreateApp(ctx, "demo", repo, "demo", w.namespace, nil); err != nil {
		return err
	}
	return w.app.WaitSynced(ctx, commit)
}
