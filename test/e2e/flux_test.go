//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/test/harness"
)

// underFlux is an incident in a namespace that Flux deploys to. All of Flux's objects are in that namespace too.
type underFlux struct {
	*writeBack
	name string
	// root syncs the folder app, and owner deploys the Deployment.
	root, owner v1alpha1.ApplicationReference
}

// newFlux pushes files, in which NAME is the namespace. spec has more keys for the root Kustomization.
func newFlux(t *testing.T, files layout, spec string) *underFlux {
	t.Helper()
	name := env.Namespace(t, "enforce")
	repo, err := env.Gitea.NewRepo(t.Context(), name)
	harness.Must(t, err)
	f := &underFlux{name: name, root: v1alpha1.ApplicationReference{Kind: gitops.KindKustomization, Namespace: name, Name: "root"}}
	f.writeBack = &writeBack{T: t, deployment: "web", oncall: env.User(t, "oncall-"+name, "edit"), app: &harness.App{Name: name, Namespace: name, Repo: repo}}
	f.owner = f.root
	env.Kubectl(t, "-n", name, "create", "serviceaccount", "tenant").OK()
	env.Kubectl(t, "-n", name, "create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--serviceaccount="+name+":tenant").OK()
	env.Kubectl(t, "-n", name, "create", "secret", "generic", "hidden", "--from-literal=SIZE=2").OK()
	commit := f.commit(files)
	harness.Must(t, env.Flux.Sync(t.Context(), f.root, repo, "app", 3*time.Second, "targetNamespace: "+name+", "+spec))
	t.Cleanup(func() { harness.Must(t, env.Flux.Suspend(context.WithoutCancel(t.Context()), name)) })
	harness.Must(t, env.Flux.WaitApplied(t.Context(), f.root, commit))
	f.awaitLive("2 shop/web:1.9 0")
	return f
}

func (f *underFlux) commit(files layout, deleted ...string) string {
	f.Helper()
	filled := map[string]string{}
	for file, content := range files {
		filled[file] = strings.ReplaceAll(content, "NAME", f.name)
	}
	commit, err := f.app.Repo.Push(f.Context(), "Change the store", filled, deleted...)
	harness.Must(f, err)
	return commit
}

func (f *underFlux) push(files layout, deleted ...string) string {
	f.Helper()
	commit := f.commit(files, deleted...)
	harness.Must(f, env.Flux.WaitApplied(f.Context(), f.root, commit))
	return commit
}

// edit pushes one replacement in a file.
func (f *underFlux) edit(file, old, replacement string) string {
	f.Helper()
	f.git("pull", "--quiet")
	content := f.git("show", "HEAD:"+file)
	if !strings.Contains(content, old) {
		f.Fatalf("%s lacks %q:\n%s", file, old, content)
	}
	return f.push(layout{file: strings.Replace(content, old, replacement, 1) + "\n"})
}

func (f *underFlux) live() *appsv1.Deployment {
	var d appsv1.Deployment
	_ = env.Client.Get(f.Context(), client.ObjectKey{Namespace: f.name, Name: "web"}, &d) // One that is missing has no containers.
	return &d
}

// awaitLive waits for some replicas, an image and a number of variables.
func (f *underFlux) awaitLive(want string) {
	f.Helper()
	harness.Eventually(f, func() error {
		got := "gone"
		if d := f.live(); d.Name != "" {
			got = fmt.Sprint(*d.Spec.Replicas, " ", d.Spec.Template.Spec.Containers[0].Image, " ", len(d.Spec.Template.Spec.Containers[0].Env))
		}
		if got != want {
			return fmt.Errorf("the Deployment is %q, want %q", got, want)
		}
		return nil
	})
}

// reconcile waits until the owner has been through a whole run that began after the call.
func (f *underFlux) reconcile() gitops.FluxOwner {
	f.Helper()
	now := time.Now().Format(time.RFC3339Nano)
	env.Kubectl(f, "-n", f.name, "annotate", "--overwrite", f.owner.Kind+"/"+f.owner.Name, "reconcile.fluxcd.io/requestedAt="+now).OK()
	o, err := env.Flux.Wait(f.Context(), f.owner, func(o gitops.FluxOwner) bool {
		return o.Text("status", "lastHandledReconcileAt") == now && o.Condition("Ready")["status"] != "Unknown"
	})
	harness.Must(f, err)
	return o
}

func (f *underFlux) awaitSettled(resolution v1alpha1.Resolution, commit string) *v1alpha1.Debt {
	f.Helper()
	debt := f.awaitDebt(func(d *v1alpha1.Debt) bool { return d.Status.Phase == v1alpha1.DebtSettled })
	if s := debt.Status.Settlement; s.Resolution != resolution || s.Commit != commit {
		f.Errorf("settled as %+v, want %s at %q", s, resolution, commit)
	}
	return debt
}

func (f *underFlux) open() {
	f.Helper()
	f.kubectl("glassgate", "open", "--reason", "INC-7 sale").OK()
}

// release is the store's chart as a HelmRelease, with more keys in its spec. No kubelet would make anything ready.
func release(spec string) layout {
	return layout{
		"chart/Chart.yaml": storeChart["app/Chart.yaml"], "chart/values.yaml": storeChart["app/values.yaml"], "chart/templates/web.yaml": storeChart["app/templates/web.yaml"],
		"app/store.yaml": `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: store}
spec:
  <<: {interval: 5s, install: {disableWait: true}, upgrade: {disableWait: true}, rollback: {disableWait: true}, uninstall: {disableWait: true}}
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: root}}}
  ` + spec + `
  values:
    replicaCount: 2 # enough so far
    image: {tag: "1.9"}
`,
	}
}

func newRelease(t *testing.T, spec string) *underFlux {
	t.Helper()
	f := newFlux(t, release(spec), "")
	f.owner = v1alpha1.ApplicationReference{Kind: gitops.KindHelmRelease, Namespace: f.name, Name: "store"}
	f.reconcile()
	return f
}

func TestFluxFromDenialToSettled(t *testing.T) {
	t.Parallel()
	kustomization := func(spec string) func(*testing.T) *underFlux {
		return func(t *testing.T) *underFlux { return newFlux(t, plainStore, spec) }
	}
	helm := func(spec string) func(*testing.T) *underFlux {
		return func(t *testing.T) *underFlux { return newRelease(t, spec) }
	}
	for name, c := range map[string]struct {
		start func(*testing.T) *underFlux
		file  string
	}{
		"Kustomization":    {kustomization(""), "app/web.yaml"},
		"tenant":           {kustomization("serviceAccountName: tenant"), "app/web.yaml"},
		"drift detection":  {helm("driftDetection: {mode: enabled}"), "app/store.yaml"},
		"tenant's release": {helm("serviceAccountName: tenant"), "app/store.yaml"},
		"client-side Helm": {helm("install: {disableWait: true, serverSideApply: false}"), "app/store.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := c.start(t)
			f.kubectl("set", "env", "deployment/web", "SAFE_MODE=on").Exits(1, "(Flux "+gitops.Title(f.owner)+")")
			f.open()
			f.scale(5)
			f.kubectl("set", "env", "deployment/web", "SAFE_MODE=on").OK()
			f.awaitDebt(func(d *v1alpha1.Debt) bool {
				return len(d.Status.Fields) == 2 && d.Status.Application != nil && *d.Status.Application == f.owner
			})

			// The first run may take the person's fields over. After that, nothing is written.
			f.reconcile()
			holds := func() string {
				return f.kubectl("get", "events", "--field-selector=reason=Held", "-o=jsonpath={..count}").Stdout
			}
			f.reconcile()
			before := holds()
			if o := f.reconcile(); !o.IsTrue("Ready") || holds() != before {
				t.Errorf("the holds went from %q to %q, with %v", before, holds(), o.Condition("Ready"))
			}
			f.awaitLive("5 shop/web:1.9 1")

			f.edit(c.file, "1.9", "1.10")
			f.awaitLive("5 shop/web:1.10 1")
			f.reconcile()
			f.kubectl("glassgate", "close").OK()
			pr := f.awaitPullRequest("SAFE_MODE")
			if lines := f.changedLines(pr.Head.Name); !strings.HasPrefix(lines, "+++ b/"+c.file) || !strings.Contains(lines, ": 5 # enough so far") {
				t.Errorf("the pull request changes\n%s", lines)
			}

			f.awaitSettled(v1alpha1.ResolutionWrittenBack, f.mergeOnly(pr))
			f.awaitLive("5 shop/web:1.10 1")
			f.edit(c.file, ": 5 #", ": 2 #")
			f.awaitLive("2 shop/web:1.10 1")
		})
	}
}

func TestFluxLetsAThirdValueLand(t *testing.T) {
	t.Parallel()
	f := newFlux(t, plainStore, "serviceAccountName: tenant")
	f.open()
	f.scale(5)
	f.reconcile()
	commit := f.edit("app/web.yaml", "replicas: 2", "replicas: 3")
	f.awaitLive("3 shop/web:1.9 0")
	f.awaitSettled(v1alpha1.ResolutionSuperseded, commit)
}

func TestFluxDiscardRemovesWhatWasAdded(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (*underFlux, string){
		"Kustomization": func(t *testing.T) (*underFlux, string) { return newFlux(t, plainStore, ""), "app/web.yaml" },
		"HelmRelease":   func(t *testing.T) (*underFlux, string) { return newRelease(t, ""), "app/store.yaml" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, file := start(t)
			f.open()
			f.scale(5)
			f.kubectl("set", "env", "deployment/web", "SAFE_MODE=on").OK()
			f.reconcile()
			f.edit(file, "1.9", "1.10")
			f.awaitLive("5 shop/web:1.10 1")
			f.kubectl("glassgate", "discard", "deployment/web", "--reason", "over").OK()
			if f.owner.Kind == gitops.KindHelmRelease {
				// Without drift detection only an upgrade brings Git's version back, and glassgate may not ask for one.
				f.awaitDebt(func(d *v1alpha1.Debt) bool {
					return strings.Contains(fmt.Sprint(d.Status.Conditions), "flux reconcile helmrelease store -n "+f.name+" --force")
				})
				env.Kubectl(t, "-n", f.name, "annotate", "--overwrite", "helmrelease/store", "reconcile.fluxcd.io/requestedAt=now", "reconcile.fluxcd.io/forceAt=now").OK()
			}
			f.awaitLive("2 shop/web:1.10 0")
		})
	}
}

// Anyone can send Flux's field manager, as flux diff does from any branch.
func TestFluxIsNotAnyoneWithItsName(t *testing.T) {
	t.Parallel()
	f := newFlux(t, plainStore, "")
	f.open()
	f.scale(5)
	asCI := func(replicas string, flags ...string) harness.Result {
		apply := []string{"-n", f.name, "--as=system:serviceaccount:" + f.name + ":tenant", "apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-f-"}
		manifest := strings.Replace(storeDeployment, "replicas: 2", "replicas: "+replicas, 1)
		manifest = strings.Replace(manifest, "name: web\n", "name: web\n  labels: {kustomize.toolkit.fluxcd.io/name: root, kustomize.toolkit.fluxcd.io/namespace: "+f.name+"}\n", 1)
		return env.RunWithInput(t, manifest, "kubectl", append(append(apply, flags...), "-o=jsonpath={.spec.replicas}")...)
	}
	asCI("5", "--dry-run=server").OK("5")
	asCI("5").OK("5")
	asCI("2", "--dry-run=server").OK("2")
	asCI("2").OK("5")
	f.reconcile()
	f.reconcile()
	if debt := f.awaitDebt(func(d *v1alpha1.Debt) bool { return d.Status.Application != nil }); debt.Status.Phase != v1alpha1.DebtOpen {
		t.Errorf("the debt is %s: %+v", debt.Status.Phase, debt.Status.Settlement)
	}
	f.awaitLive("5 shop/web:1.9 0")
}

func TestFluxSettlesASecretAndAValueFromOne(t *testing.T) {
	t.Parallel()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: old}}\n"
	f := newFlux(t, layout{"app/web.yaml": strings.Replace(storeDeployment, "replicas: 2", "replicas: ${SIZE}", 1), "app/db.yaml": secret},
		"postBuild: {substituteFrom: [{kind: Secret, name: hidden}]}")
	f.open()
	f.scale(5)
	f.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "rotated"}}`).OK()
	f.kubectl("glassgate", "write-back", "deployment/web").Exits(1, "Stalled (Secret)", "without the Secret hidden")

	commit := f.edit("app/db.yaml", "old", "rotated")
	env.Kubectl(t, "-n", f.name, "patch", "secret/hidden", "-p", `{"stringData": {"SIZE": "5"}}`).OK()
	f.awaitSettled(v1alpha1.ResolutionWrittenBack, commit)
	harness.Eventually(t, func() error {
		if phases := f.kubectl("get", "debts", "-o=jsonpath={..phase}").Stdout; phases != "Settled Settled" {
			return fmt.Errorf("the debts are %q", phases)
		}
		return nil
	})
}

func TestFluxWritesBackToAKustomizationsSpec(t *testing.T) {
	t.Parallel()
	f := newFlux(t, layout{
		"store/web.yaml": strings.Replace(storeDeployment, "replicas: 2", "replicas: ${SIZE:=1}", 1),
		"app/store.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: store}
spec:
  <<: {interval: 3s, prune: true, path: ./store, targetNamespace: NAME, sourceRef: {kind: GitRepository, name: root}}
  images: [{name: shop/web, newTag: "1.9"}]
  postBuild:
    substitute:
      SIZE: "2" # enough so far
`}, "")
	f.open()
	f.scale(5)
	f.kubectl("set", "image", "deployment/web", "web=shop/web:1.10").OK()
	const want = `+++ b/app/store.yaml
-  images: [{name: shop/web, newTag: "1.9"}]
+  images: [{name: shop/web, newTag: "1.10"}]
-      SIZE: "2" # enough so far
+      SIZE: "5" # enough so far`
	f.awaitDebt(func(d *v1alpha1.Debt) bool { return len(d.Status.Fields) == 2 && d.Status.Application != nil })
	f.kubectl("glassgate", "write-back", "deployment/web", "--dry-run", "--source", f.app.Repo.Dir+"/store").OK(strings.Split(want, "\n")...)
	f.kubectl("glassgate", "close").OK()
	pr := f.awaitPullRequest("shop/web:1.10")
	if got := f.changedLines(pr.Head.Name); got != want {
		t.Errorf("the pull request changes\n%s\nwant\n%s", got, want)
	}
	f.awaitSettled(v1alpha1.ResolutionWrittenBack, f.mergeOnly(pr))
}

func TestFluxAndADeletion(t *testing.T) {
	t.Parallel()
	const other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}\n"
	t.Run("is held until Git drops the object", func(t *testing.T) {
		t.Parallel()
		f := newFlux(t, layout(plainStore).with(layout{"app/other.yaml": other}), "serviceAccountName: tenant")
		f.open()
		f.kubectl("delete", "deployment/web").OK("will fail at this object")
		f.awaitDebt(func(d *v1alpha1.Debt) bool {
			return strings.Contains(fmt.Sprint(d.Status.Conditions), "Flux stops at it")
		})
		f.awaitLive("gone")
		f.awaitSettled(v1alpha1.ResolutionWrittenBack, f.push(nil, "app/web.yaml"))
	})
	for name, start := range map[string]func(*testing.T) *underFlux{
		"is not held under force": func(t *testing.T) *underFlux { return newFlux(t, plainStore, "force: true") },
		"is not held where a failure uninstalls": func(t *testing.T) *underFlux {
			return newRelease(t, "driftDetection: {mode: enabled}\n  upgrade: {disableWait: true, remediation: {retries: 1, strategy: uninstall}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			f.open()
			f.kubectl("delete", "deployment/web").OK("THIS DELETION IS NOT HELD")
			f.awaitLive("2 shop/web:1.9 0")
			f.awaitDebt(func(d *v1alpha1.Debt) bool {
				return strings.Contains(fmt.Sprint(d.Status.Conditions), "glassgate let Flux create it, because")
			})
			if o := f.reconcile(); !o.IsTrue("Ready") {
				t.Errorf("got %v", o.Condition("Ready"))
			}
		})
	}
}

func TestFluxAdoptsACreatedObject(t *testing.T) {
	t.Parallel()
	f := newFlux(t, plainStore, "")
	f.open()
	f.deployment = "spare"
	f.kubectl("create", "deployment", "spare", "--image=shop/spare:1").OK()
	f.kubectl("glassgate", "close").OK()
	f.awaitSettled(v1alpha1.ResolutionWrittenBack, f.mergeOnly(f.awaitPullRequest("shop/spare:1")))
	f.push(nil, "app/deployment-spare.yaml")
	f.kubectl("get", "deployment/spare").Exits(1, "not found")
}

func TestFluxDoesNotRecreateAReplacedImmutableObject(t *testing.T) {
	t.Parallel()
	const frozen = "{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {mode: slow}}\n"
	f := newFlux(t, layout(plainStore).with(layout{"app/frozen.yaml": frozen}), "force: true")
	f.open()
	// Under force a deletion is not held, so Flux must not come between the two steps.
	suspend := func(is string) {
		env.Kubectl(t, "-n", f.name, "patch", "kustomization/root", "--type=merge", "-p", `{"spec": {"suspend": `+is+`}}`).OK()
	}
	f.reconcile()
	suspend("true")
	f.oncall.RunWithInput(t, strings.Replace(frozen, "slow", "fast", 1), "kubectl", "-n", f.name, "replace", "--force", "-f-").OK()
	state := func() string {
		return f.kubectl("get", "configmap/frozen", "-o=jsonpath={.metadata.uid} {.data.mode}").OK().Stdout
	}
	fixed := state()
	suspend("false")
	f.reconcile()
	if o := f.reconcile(); !o.IsTrue("Ready") || state() != fixed {
		t.Errorf("%q became %q, with %v", fixed, state(), o.Condition("Ready"))
	}
}
