package debts

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

func TestAWholeIncidentWithTheEditRole(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	i.kubectl("scale", "deploy/checkout", "--replicas=0").Exits(1, "managed by Git")
	i.kubectl("glassgate", "open", "--reason", "INC-1 it's down").OK("all of namespace " + i.namespace)
	i.kubectl("scale", "deploy/checkout", "--replicas=0").OK()
	i.kubectl("set", "env", "deploy/checkout", "B-").OK()
	expectDebt(t, i.checkout(), `Update; spec.replicas: 2 -> 0; spec.template.spec.containers[name=app].env[name=B]: {"name":"B","value":"b"} -> (none)`)
	i.expectEvent("Debt", "Opened")

	i.kubectl("get", "debts").OK("Deployment", "checkout", "Open", "INC-1 it's down")
	i.plugin("status").OK("namespace/"+i.namespace, "deployment/checkout", "due in 23h")
	i.plugin("status", "deploy", "checkout").OK(i.oncall.Name, "not connected to Argo CD")
	i.plugin("diff").OK("  spec.replicas\n-   2\n+   0\n", "-   name: B\n")
	i.plugin("close").OK("Closed your emergency", "Still owed to Git:\n  deployment/checkout")
	i.kubectl("scale", "deploy/checkout", "--replicas=1").Exits(1, "glassgate")

	i.plugin("revert", "deployments.apps/checkout", "--dry-run").OK("This would be undone")
	i.plugin("revert", "deploy/checkout").OK("spec.replicas: 0 -> 2", "settled")
	i.kubectl("get", "deploy/checkout", "-o", "jsonpath={.spec.replicas} {..env[*].name}").OK("2 A B C")
	if debt := expectDebt(t, i.checkout(), "Reverted"); debt.Status.Settlement.By != i.oncall.Name {
		t.Errorf("the settlement is %+v", debt.Status.Settlement)
	}
	expectRecords(t, i.checkout(), "Stored/Reverted", "Stored/Reverted", "Stored/Reverted")
	i.expectEvent("Debt", "Settled")
	i.plugin("status").OK("No emergency is open", "Nothing is owed")
	i.plugin("revert", "deploy/checkout").Exits(1, "owes nothing")
}

func TestOpeningAndClosing(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	colleague := i.person("colleague")
	const reason = "障害 \"it's\" $(down)\x1b[2J"
	i.plugin("open", "cm/settings", "--reason", reason).OK("on configmap/settings")
	i.plugin("open", "cm/settings", "--reason", reason).OK("already open")
	i.kubectl("scale", "deploy/checkout", "--replicas=3").Exits(1)
	i.setMode("safe")
	if out := i.plugin("status").OK(`障害 "it's" $(down)\x1b[2J`).Output(); strings.Contains(out, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", out)
	}

	i.plugin("open", "--reason", "INC-2 it's bad").OK()
	colleague.Run(t, "kubectl-glassgate", "close", "-n", i.namespace).OK("You have no open emergency")
	i.plugin("close", "cm/settings").OK("Closed your emergency on configmap/settings", "all of namespace "+i.namespace+" stays open")
	i.plugin("open", "cm/settings", "--reason", reason).Exits(1, "that incident is over")
	i.plugin("close").OK()
	i.plugin("open", "--reason", "INC-2 it's bad").Exits(1, `--reason 'INC-2 it'\''s bad (2)' -n `+i.namespace)
}

func TestBadCommandsSayWhy(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	i.plugin("open").Exits(2, "--reason")
	i.plugin("open", "--reason", strings.Repeat("é", 1025)).Exits(2, "1025 characters")
	i.plugin("discard", "cm/settings").Exits(2, "say why Git need not")
	i.plugin("revert", "checkout").Exits(2, "KIND/NAME")
	i.plugin("diff", "nonesuch/x").Exits(2, `no resource type "nonesuch"`)
	i.plugin("diff", "cm/settings").Exits(1, "configmap/settings has no debt")
	i.plugin("status", "--frobnicate").Exits(2, "kubectl glassgate status --help")
	i.plugin("report", "--since", "lately").Exits(2, "90d")
	i.plugin("report", "--until", "lately").Exits(2, "--until")
	i.plugin("status", "-o", "yaml").Exits(2, "use text or json")
	i.plugin("open", "--reason", "x", "--for", "soon").Exits(2, "such as 30m")
	i.plugin("open", "--reason", "x", "--namespaces", "a b").Exits(2, "cannot be a namespace")
	i.plugin("open", "cm/settings", "--reason", "x", "--namespaces", "a").Exits(2, "whole namespaces")
	i.plugin("close", "cm/settings", "-A").Exits(2, "leave it out")
	i.plugin("extend").Exits(1, "no emergency to extend")
	i.plugin("defer", "cm/settings", "--for", "3d").Exits(2, "say how long and why")
	i.plugin("--version").OK("kubectl glassgate version ")
	unmanaged := env.Namespace(t, "")
	harness.Must(t, env.Grant(t.Context(), i.oncall, "edit", unmanaged))
	i.oncall.Run(t, "kubectl-glassgate", "open", "-n", unmanaged, "--reason", "x").OK("does not manage namespace " + unmanaged)
}

func TestATenantSeesOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	i, other := opened(t), newIncident(t)
	i.setMode("private")
	expectDebt(t, i.settings(), `Update; data.mode: "normal" -> "private"`)
	other.oncall.Run(t, "kubectl-glassgate", "diff", "-n", i.namespace).Exits(2, "forbidden")
	other.plugin("status", "-A").Exits(2, "forbidden")
	other.plugin("report").Exits(2, "glassgate-auditor")
	other.plugin("diff").OK("Nothing is owed")
}

func TestADiscardEndsOneDebtAndNotTheNext(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.setMode("safe")
	i.plugin("discard", "cm/settings", "--reason", "not needed").OK("Discarded")
	settlement := expectDebt(t, i.settings(), "Discarded").Status.Settlement
	if settlement.By != i.oncall.Name || settlement.Note != "not needed" {
		t.Errorf("the settlement is %+v", settlement)
	}
	i.setMode("safer")
	if debt := expectDebt(t, i.settings(), `Update; data.mode: "safe" -> "safer"`); debt.Spec.Discard != nil {
		t.Errorf("the new debt has the old discard")
	}
	expectRecords(t, i.settings(), "Stored/Discarded", "Stored")
}

func TestRevertingACreationAndADeletion(t *testing.T) {
	t.Parallel()
	i := opened(t)
	before := i.kubectl("get", "deploy/checkout", "-o", "jsonpath={.spec}").OK().Stdout
	i.kubectl("delete", "deploy/checkout").OK()
	i.kubectl("create", "configmap", "extra", "--from-literal=a=b").OK()
	expectDebt(t, i.checkout(), "Delete")
	expectDebt(t, i.ref("", "ConfigMap", "extra"), "Create")
	i.plugin("revert", "deploy/checkout").OK("Created deployment/checkout again")
	i.plugin("revert", "cm/extra").OK("Deleted configmap/extra")
	i.kubectl("get", "deploy/checkout", "-o", "jsonpath={.spec}").OK(before)
	i.kubectl("get", "cm/extra").Exits(1, "not found")
}

func TestASecretsDebtHasKeyNamesOnly(t *testing.T) {
	t.Parallel()
	i := opened(t)
	env.Apply(t, i.namespace, "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: old-hunter2}}")
	i.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "new-hunter2"}}`).OK()
	secret := i.ref("", "Secret", "db")
	expectDebt(t, secret, "Update; data.password: (redacted) -> (redacted)")
	shown := i.plugin("diff").OK("data.password").Output() + i.plugin("revert", "secret/db").Exits(1, "kubectl glassgate discard secret/db").Output()
	i.plugin("discard", "secret/db", "--reason", "in Vault").OK()
	expectRecords(t, secret, "Unknown/Discarded")
	shown += i.kubectl("get", "debts,events", "-o", "yaml").OK().Output() + env.Glassgate.Controller.Log()
	for _, value := range []string{"hunter2", "b2xkLWh1bnRlcjI", "bmV3LWh1bnRlcjI"} {
		if strings.Contains(shown, value) {
			t.Errorf("the value %s was shown", value)
		}
	}
	env.Kubectl(t, "auth", "can-i", "list", "secrets", "-A", "--as", "system:serviceaccount:glassgate-system:glassgate-controller").Exits(1, "no")
}

func TestShellCompletion(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.setMode("safe")
	expectDebt(t, i.settings(), `Update; data.mode: "normal" -> "safe"`)
	folder := t.TempDir()
	harness.Must(t, os.Symlink(env.Program(t, "kubectl-glassgate"), filepath.Join(folder, "kubectl_complete-glassgate")))
	complete := func(args ...string) harness.Result {
		cmd, err := i.oncall.Command(t.Context(), "kubectl", append([]string{"__complete", "glassgate"}, args...)...)
		harness.Must(t, err)
		cmd.Env = append(cmd.Env, "PATH="+folder+string(os.PathListSeparator)+filepath.Dir(env.Program(t, "kubectl-glassgate")))
		return harness.Run(t, cmd)
	}
	complete("dis").OK("discard")
	complete("revert", "-n", i.namespace, "con").OK("configmap/settings\n")
}

func TestTheAuditorsReport(t *testing.T) {
	t.Parallel()
	i := newIncident(t)
	const reason = `=HYPERLINK("x"), 2`
	i.plugin("open", "--reason", reason).OK()
	i.setMode("a-value")
	i.plugin("discard", "cm/settings", "--reason", "-not needed").OK()
	i.kubectl("scale", "deploy/checkout", "--replicas=3").OK()
	expectRecords(t, i.settings(), "Stored/Discarded")
	expectRecords(t, i.checkout(), "Stored")
	auditor := env.User(t, "auditor", "glassgate-auditor")
	report := func(args ...string) harness.Result {
		return auditor.Run(t, "kubectl-glassgate", append([]string{"report", "-n", i.namespace}, args...)...).OK()
	}

	report().OK("data.mode", "Discarded", "spec.replicas", "Open")
	report("--since", "2999-01-01").OK("No emergency change")
	rows, err := csv.NewReader(strings.NewReader(report("-o", "csv").Stdout)).ReadAll()
	harness.Must(t, err)
	if len(rows) != 3 || rows[1][2] != "'"+reason || rows[1][13] != "'-not needed" || rows[2][8] != "Open" {
		t.Errorf("the CSV is %q", rows)
	}
	var parsed struct{ Changes []map[string]any }
	text := report("-o", "json").Stdout
	harness.Must(t, json.Unmarshal([]byte(text), &parsed))
	first, record := parsed.Changes[0], changesOf(t, client.MatchingLabels{v1alpha1.LabelObject: i.settings().ID()})[0]
	if first["reason"] != reason || first["settledBy"] != i.oncall.Name || first["secondsToSettle"] == nil || first["record"] != record.Name || strings.Contains(text, "a-value") {
		t.Errorf("the JSON is %s", text)
	}
}
