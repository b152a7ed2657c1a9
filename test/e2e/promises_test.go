//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// withoutSelfHeal leaves drift alone until the next commit.
func withoutSelfHeal(syncOptions ...string) map[string]any {
	return map[string]any{"syncPolicy": map[string]any{"automated": map[string]any{"prune": true}, "syncOptions": syncOptions}}
}

// fixAfterDrift has a machine scale web from Git's 2 to 4, and then a person to 5.
func fixAfterDrift(t *testing.T, syncOptions ...string) (holdScene, *writeBack) {
	t.Helper()
	w := newWriteBack(t, map[string]string{"app/web.yaml": storeDeployment}, func(string) map[string]any { return withoutSelfHeal(syncOptions...) })
	env.Kubectl(t, "scale", "-n", w.app.Namespace, "deployment/web", "--replicas=4").OK()
	w.kubectl("glassgate", "open", "--reason", "INC-1").OK()
	w.scale(5)
	return holdScene{App: w.app, t: t, oncall: w.oncall}, w
}

func TestAFixOutlastsEarlierDrift(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]string{"client-side": "ServerSideApply=false", "server-side": "ServerSideApply=true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, w := fixAfterDrift(t, option)
			for _, image := range []string{"shop/web:2.0", "shop/web:2.1"} {
				s.push(map[string]string{"app/web.yaml": strings.Replace(storeDeployment, "shop/web:1.9", image, 1)})
				s.comesToHave("deployment/web", "{.spec.template.spec.containers[0].image}", image)
				s.is("deployment/web", "{.spec.replicas}", "5")
			}
			s.event("Held", "spec.replicas")

			w.kubectl("glassgate", "write-back", "deployment/web").OK("The pull request is " + env.Gitea.URL)
			w.merge(w.awaitPullRequest("+ 5"))
			s.is("deployment/web", "{.spec.replicas}", "5")
		})
	}
}

// Neither the object nor the write shows that Git had 2. Only rendering the synced revision does.
func TestACommitLandsWhereTheBaselineWasUnknown(t *testing.T) {
	t.Parallel()
	s, _ := fixAfterDrift(t, "ServerSideApply=true")
	commit := s.push(map[string]string{"app/web.yaml": strings.Replace(storeDeployment, "replicas: 2", "replicas: 3", 1)})
	rendered := time.Now()
	s.comesToHave("deployment/web", "{.spec.replicas}", "3")
	if took := time.Since(rendered); took > time.Minute {
		t.Errorf("the commit took %s to land, want at most a minute", took.Round(time.Second))
	}
	debtor{App: s.App, t: t}.await("web", "Superseded at "+commit)
	harness.Must(t, s.WaitSynced(t.Context(), commit))
}

func generatedSettings(mode, level string) map[string]string {
	files := owingWeb("replicas: 2", "envFrom: [{configMapRef: {name: settings}}]")
	files["app/kustomization.yaml"] = fmt.Sprintf("resources: [web.yaml]\nconfigMapGenerator: [{name: settings, literals: [MODE=%s, LEVEL=%s]}]\n", mode, level)
	return files
}

func TestAFixFollowsAGeneratedConfigMap(t *testing.T) {
	t.Parallel()
	const inUse = "{.spec.template.spec.containers[0].envFrom[0].configMapRef.name}"
	s := openHoldScene(t, env.ArgoCD.Deploy(t, generatedSettings("normal", "info"), nil))
	d, first := debtor{App: s.App, t: t}, s.get("deployment/web", inUse)
	s.kubectl("patch", "configmap/"+first, "-p", `{"data": {"MODE": "safe"}}`)
	d.await(first, "Open with 1 fields")

	commit := s.push(generatedSettings("normal", "debug"))
	s.kubectl("wait", "configmap/"+first, "--for=delete", "--timeout=3m")
	s.comesToHave("configmaps", "{.items[*].data.LEVEL}", "debug")
	var next string
	harness.Eventually(t, func() error {
		if next = s.get("deployment/web", inUse); next == first {
			return fmt.Errorf("web still uses %s", first)
		}
		return nil
	})
	s.is("configmap/"+next, "{.data.MODE} {.data.LEVEL}", "safe debug")

	// The debt keeps its first name, and the pruning is no loss.
	d.await(first, "Open with 1 fields", commit, "Lost=False")
	var debts v1alpha1.DebtList
	harness.Must(t, env.Client.List(t.Context(), &debts, client.InNamespace(s.Namespace)))
	if len(debts.Items) != 1 {
		t.Fatalf("there are %d debts, want only the first", len(debts.Items))
	}
	if status := debts.Items[0].Status; status.CurrentName != next || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionLost) {
		t.Errorf("the debt is about %q, want %s:\n%s", status.CurrentName, next, describeOwing(status))
	}

	paid := s.push(generatedSettings("safe", "debug"))
	d.await(first, "WrittenBack at "+paid)
	harness.Must(t, s.WaitSynced(t.Context(), paid))
	s.is("configmap/"+s.get("deployment/web", inUse), "{.data.MODE} {.data.LEVEL}", "safe debug")
	s.is("events", `{.items[?(@.reason=="FixLost")].message}`, "")
}

func TestACommitDeploysThoughItsMixtureWithTheFixIsInvalid(t *testing.T) {
	t.Parallel()
	const container = "{.spec.template.spec.containers[0]"
	s := openHoldScene(t, env.ArgoCD.Deploy(t, owingWeb("replicas: 2", "resources: {requests: {memory: 128Mi}, limits: {memory: 256Mi}}"), nil))
	d := debtor{App: s.App, t: t}
	s.kubectl("set", "resources", "deployment/web", "--requests=memory=512Mi", "--limits=memory=1Gi")
	s.kubectl("scale", "deployment/web", "--replicas=5")
	d.await("web", "Open with 3 fields", "held")

	// Git has not changed the request, but the fix's 512Mi is above the new limit.
	files := owingWeb("replicas: 2", "resources: {requests: {memory: 128Mi}, limits: {memory: 192Mi}}")
	files["app/web.yaml"] = strings.Replace(files["app/web.yaml"], "web:1", "web:2", 1)
	s.push(files)
	s.comesToHave("deployment/web", container+".image}", "web:2")
	s.is("deployment/web", "{.spec.replicas} "+container+".resources.requests.memory} "+container+".resources.limits.memory}", "5 128Mi 192Mi")
	s.event("GitWins", "resources.requests.memory")
	d.await("web", "Open with 1 fields", "Lost=False")
	s.is("debts", "{.items[*].status.fields[*].path}", "spec.replicas")
	s.is("deployment/web", "{.spec.replicas}", "5")
}
