package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"code.gitea.io/sdk/gitea"

	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/test/harness"
)

func (w *world) tellWriteBack(n *narrator) {
	n.say("Git still says 2 replicas, and Argo CD's self-heal tries to put that back. The hold keeps the fix.")
	n.await(w.oncall, "Held", w.kubectl("get", "events", "--field-selector=reason=Held", "-o", "custom-columns=REASON:.reason,MESSAGE:.message")...)
	n.run(w.oncall, expect{text: "5"}, w.kubectl("get", "deployment/checkout", "-o", "custom-columns=NAME:.metadata.name,REPLICAS:.spec.replicas")...)

	w.tellPullRequest(n)

	n.say("Someone merges it. Git settles the debt, and the Application is Synced again.")
	n.do(w.mergePullRequest)
	n.await(w.oncall, "Settled", w.kubectl("get", "debts")...)
	n.await(w.admin, " Synced", "kubectl", "get", "application", "demo", "-n", harness.ArgoCDNamespace, "-o", "custom-columns=NAME:.metadata.name,STATUS:.status.sync.status")
	n.await(w.admin, "WrittenBack", "kubectl", "glassgate", "report")
}

func (w *world) tellPullRequest(n *narrator) {
	n.say("The incident is over. Closing it opens a pull request.")
	n.run(w.oncall, expect{}, w.kubectl("glassgate", "close")...)
	n.await(w.oncall, "Proposed", w.kubectl("get", "debts")...)
	n.do(w.showPullRequest)
}

// firstPullRequest is the number of the only one in a new repository.
const firstPullRequest = 1

func (w *world) showPullRequest(context.Context) error {
	forge := w.env.Gitea
	pull, _, err := forge.API.GetPullRequest(forge.User, w.repo.Name, firstPullRequest)
	if err != nil {
		return err
	}
	diff, _, err := forge.API.GetPullRequestDiff(forge.User, w.repo.Name, firstPullRequest, gitea.PullRequestDiffOptions{})
	fmt.Printf("\nIn Gitea, %s:\n", pull.HTMLURL)
	indent(pull.Title + "\n\n" + string(diff))
	return err
}

func (w *world) mergePullRequest(ctx context.Context) error {
	forge := w.env.Gitea
	// Gitea refuses a merge until it has checked that the branch merges cleanly.
	return harness.Poll(ctx, func(context.Context) error {
		merged, _, err := forge.API.MergePullRequest(forge.User, w.repo.Name, firstPullRequest, gitea.MergePullRequestOption{Style: gitea.MergeStyleSquash})
		if err == nil && !merged {
			err = errors.New("the pull request cannot be merged yet")
		}
		return err
	})
}

func (w *world) tellHook(n *narrator) {
	n.say("Now the gate. A commit adds a CRD, an operator makes a Widget, and a commit adds a field. Both pass the hook.")
	n.do(w.commitPasses("Add widgets", map[string]string{"demo/crd.yaml": sample("widgets-crd.yaml")}))
	n.do(func(ctx context.Context) error { return w.machine.ApplyYAML(ctx, w.namespace, sample("widget.yaml")) })
	n.do(w.commitPasses("Give widgets a colour", map[string]string{"demo/crd.yaml": sample("widgets-crd-adds-colour.yaml")}))

	n.say("This commit's CRD drops spec.timeout, which the live Widget has. The hook stops the sync.")
	n.do(w.commitIsBlocked("Drop the timeout", map[string]string{"demo/crd.yaml": sample("widgets-crd-drops-timeout.yaml")}))
	n.run(w.admin, expect{text: "30s"}, w.kubectl("get", "widgets", "-o", "custom-columns=NAME:.metadata.name,TIMEOUT:.spec.timeout")...)
}

func (w *world) commitPasses(message string, files map[string]string) func(context.Context) error {
	return w.commit(message, files, func(application *argocd.Application) bool {
		return application.Status.OperationState.Phase == "Succeeded"
	})
}

func (w *world) commitIsBlocked(message string, files map[string]string) func(context.Context) error {
	return w.commit(message, files, func(application *argocd.Application) bool {
		runs := w.env.ArgoCD.HookRunsOf(w.app.Name)
		return runs[len(runs)-1].ExitCode == 1 && strings.Contains(application.Status.OperationState.Message, "unsuccessfully")
	})
}

// commit pushes, waits until the sync of that commit has ended as it should, and shows the hook's log.
func (w *world) commit(message string, files map[string]string, ended func(*argocd.Application) bool) func(context.Context) error {
	return func(ctx context.Context) error {
		commit, err := w.app.Push(ctx, message, files)
		if err != nil {
			return err
		}
		fmt.Printf("\nPushed %.7s %q. The hook's log:\n", commit, message)
		_, err = w.app.Wait(ctx, func(application *argocd.Application) bool {
			// Argo CD clears the state as it starts a sync.
			state := application.Status.OperationState
			return state != nil && state.SyncResult != nil && state.SyncResult.Revision == commit && ended(application)
		})
		runs := w.env.ArgoCD.HookRunsOf(w.app.Name)
		indent(runs[len(runs)-1].Log)
		return err
	}
}
