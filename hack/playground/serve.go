package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/test/harness"
)

// serve runs the playground until it is signalled.
func serve(ctx context.Context, dir folder, engines harness.Options) error {
	claim, err := dir.claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	w, err := newWorld(ctx, engines, "playground")
	if err != nil {
		return err
	}
	defer w.env.Stop()
	if err := w.publish(dir); err != nil {
		return err
	}
	fmt.Print(w.welcome(dir))
	if err := os.WriteFile(dir.file("ready"), nil, 0o600); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// publish writes what a person needs to use the playground.
func (w *world) publish(dir folder) error {
	for name, identity := range map[string]*harness.Identity{"oncall": w.oncall, "colleague": w.colleague, "admin": w.admin, "machine": w.machine} {
		kubeconfig, err := os.ReadFile(identity.Kubeconfig)
		if err != nil {
			return err
		}
		if err := os.WriteFile(dir.file(name+".kubeconfig"), kubeconfig, 0o600); err != nil {
			return err
		}
	}
	for _, name := range []string{"bin", "logs"} {
		if err := os.Symlink(filepath.Join(w.env.Dir, name), dir.file(name)); err != nil {
			return err
		}
	}
	variables := map[string]string{"KUBECONFIG": dir.file("oncall.kubeconfig")}
	if w.repo != nil {
		maps.Copy(variables, map[string]string{"GIT_URL": w.repo.PushURL, "GITEA_URL": w.env.Gitea.URL, "GITEA_TOKEN": w.env.Gitea.Token})
	}
	if w.app != nil {
		maps.Copy(variables, map[string]string{
			"ARGOCD_URL": w.env.ArgoCD.URL, "ARGOCD_AUTH_TOKEN": w.env.ArgoCD.AdminToken,
			"ARGOCD_OPTS": "--plaintext --server " + strings.TrimPrefix(w.env.ArgoCD.URL, "http://"),
		})
	}
	var script strings.Builder
	names := slices.Sorted(maps.Keys(variables))
	for _, name := range names {
		fmt.Fprintf(&script, "%s=%s\n", name, text.Quote(variables[name]))
	}
	fmt.Fprintf(&script, "PATH=%s:%s:\"$PATH\"\n", text.Quote(w.env.Path("bin")), text.Quote(dir.file("bin")))
	fmt.Fprintf(&script, "export PATH %s\n", strings.Join(names, " "))
	return os.WriteFile(dir.file("env"), []byte(script.String()), 0o600)
}

func (w *world) welcome(dir folder) string {
	shown := string(dir)
	if cwd, err := os.Getwd(); err == nil {
		shown = strings.TrimPrefix(shown, cwd+"/")
	}
	text := fmt.Sprintf(`
The playground is up. Be the on-call engineer:

  . %[1]s/env
  kubectl -n %[2]s scale deployment/checkout --replicas=5

%[1]s also has colleague.kubeconfig, admin.kubeconfig, machine.kubeconfig and logs/.
`, shown, w.namespace)
	if w.app != nil {
		text += "The Application demo syncs the folder demo of $GIT_URL, and `argocd` is logged in.\n"
	}
	if w.env.Flux != nil {
		text += "The Kustomization flux-system/demo syncs the folder demo of $GIT_URL.\n"
	}
	return text + "`make down` stops it.\n"
}
