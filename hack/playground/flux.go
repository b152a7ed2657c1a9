package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/test/harness"
)

var demoKustomization = v1alpha1.ApplicationReference{Kind: gitops.KindKustomization, Namespace: harness.FluxNamespace, Name: "demo"}

func (w *world) deployWithFlux(ctx context.Context) (err error) {
	fmt.Println("Syncing the Kustomization demo...")
	if w.repo, err = w.env.Gitea.NewRepo(ctx, "demo"); err != nil {
		return err
	}
	commit, err := w.repo.Push(ctx, "Deploy checkout", map[string]string{"demo/checkout.yaml": sample("checkout.yaml")})
	if err != nil {
		return err
	}
	if err := w.env.Flux.Sync(ctx, demoKustomization, w.repo, "demo", 10*time.Second, "targetNamespace: "+w.namespace); err != nil {
		return err
	}
	return w.env.Flux.WaitApplied(ctx, demoKustomization, commit)
}

func (w *world) tellFlux(n *narrator) {
	n.say("Git still says 2 replicas. A commit changes the image. Flux deploys that, and the hold keeps the fix.")
	n.do(func(ctx context.Context) error {
		newer := strings.Replace(sample("checkout.yaml"), "image: ", "image: mirror.example.com/", 1)
		commit, err := w.repo.Push(ctx, "Use the mirror", map[string]string{"demo/checkout.yaml": newer})
		if err != nil {
			return err
		}
		return w.env.Flux.WaitApplied(ctx, demoKustomization, commit)
	})
	n.run(w.oncall, expect{text: "5"}, w.kubectl("get", "deployment/checkout", "-o", "custom-columns=REPLICAS:.spec.replicas,IMAGE:..image")...)
	w.tellPullRequest(n)

	n.say("Someone merges it. Flux's next reconcile shows that Git has the fix, which settles the debt.")
	n.do(w.mergePullRequest)
	n.await(w.oncall, "Settled", w.kubectl("get", "debts")...)
	n.await(w.admin, "True", "kubectl", "get", "kustomization", "demo", "-n", harness.FluxNamespace)
	n.await(w.admin, "WrittenBack", "kubectl", "glassgate", "report")
}
