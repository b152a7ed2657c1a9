package debts

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

func TestTheOnCallPages(t *testing.T) {
	t.Parallel()
	ann := env.User(t, "ann", "")
	for _, namespace := range []string{"shop", "pay"} {
		env.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+", labels: {glassgate.dev/mode: enforce}}}")
		env.Apply(t, namespace, shop)
		harness.Must(t, env.Grant(t.Context(), ann, "edit", namespace))
	}
	reader := ann.NewReader(t)
	harness.Must(t, harness.WriteFiles(reader.Dir, map[string]string{".git/HEAD": "", "deploy/checkout.yaml": shop}))
	reader.Play("on-call.md", "1. Say why", "2. Fix it", "3. Close it")
	reader.Play("drift.md")
	reader.Play("write-back.md")
	reader.Play("on-call.md", "4. Pay the debt within 24 hours")
	env.User(t, "auditor-of-shop", "glassgate-auditor").NewReader(t).Play("audit.md")
}

type shownIncident struct {
	Reason      string
	People      []string
	Emergencies []struct{ End time.Time }
	Debts       []struct{ Object string }
}

func (i *incident) shown() (incidents []shownIncident) {
	i.t.Helper()
	var status struct{ Incidents []shownIncident }
	harness.Must(i.t, json.Unmarshal([]byte(i.plugin("status", "-o", "json").OK().Stdout), &status))
	return status.Incidents
}

func TestTwoPeopleInTwoNamespacesAreOneIncident(t *testing.T) {
	t.Parallel()
	a, b := newIncident(t), newIncident(t)
	ann, bob, both := a.oncall, b.oncall, a.namespace+","+b.namespace
	harness.Must(t, env.Grant(t.Context(), ann, "edit", b.namespace))
	const reason = "INC-9 both are down"

	ann.Kubectl(t, "glassgate", "open", "--namespaces", both, "--reason", reason).OK("namespace "+a.namespace, "namespace "+b.namespace, "close -A")
	// He has no right in the first, and gets the second all the same.
	bob.Kubectl(t, "glassgate", "open", "--namespaces", both, "--reason", reason).Exits(2, "forbidden", "one incident with "+ann.Name)
	b.setMode("safe")
	expectDebt(t, b.settings(), `Update; data.mode: "normal" -> "safe"`)
	before := b.shown()
	if len(before) != 1 || before[0].Reason != reason || len(before[0].People) != 2 || len(before[0].Emergencies) != 2 || len(before[0].Debts) != 1 {
		t.Fatalf("the status is %+v", before)
	}

	b.plugin("extend").OK("Extended your emergency on all of namespace " + b.namespace)
	var added time.Duration
	for n, emergency := range b.shown()[0].Emergencies {
		added += emergency.End.Sub(before[0].Emergencies[n].End)
	}
	if added != time.Hour {
		t.Errorf("extend added %s", added)
	}

	ann.Kubectl(t, "glassgate", "close", "-A").OK("Closed your emergency on all of namespace "+a.namespace, "Closed your emergency on all of namespace "+b.namespace)
	a.kubectl("scale", "deploy/checkout", "--replicas=3").Exits(1, "managed by Git")
	a.plugin("extend").Exits(1, "no emergency to extend")
	b.setMode("safer")
	ann.Kubectl(t, "glassgate", "open", "--namespaces", both, "--reason", reason).OK("one incident with " + bob.Name)
	a.kubectl("scale", "deploy/checkout", "--replicas=3").OK()
	b.plugin("close").OK()
	b.kubectl("scale", "deploy/checkout", "--replicas=3").Exits(1, "managed by Git")
}

func TestAnEmergencyThatRanOutCanBeExtended(t *testing.T) {
	t.Parallel()
	i := opened(t)
	var list v1alpha1.EmergencyList
	harness.Must(t, env.Client.List(t.Context(), &list, client.InNamespace(i.namespace)))
	ended := &list.Items[0]
	ended.Spec.Start, ended.Spec.End = metav1.NewTime(time.Now().Add(-2*time.Hour)), metav1.NewTime(time.Now().Add(-time.Hour))
	harness.Must(t, env.Client.Update(t.Context(), ended))

	i.kubectl("scale", "deploy/checkout", "--replicas=3").Exits(1, "kubectl glassgate extend -n "+i.namespace)
	i.plugin("open", "--reason", ended.Spec.Reason).Exits(1, "ran out", "kubectl glassgate extend")
	i.plugin("extend").OK(ended.Spec.Reason)
	i.kubectl("scale", "deploy/checkout", "--replicas=3").OK()
	i.expectEmergencies(ended.Spec.Reason, ended.Spec.Reason)
}

func TestADeferralIsLimitedKeptAndReported(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.setMode("safe")
	deferFor := func(length string) harness.Result {
		return i.plugin("defer", "cm/settings", "--for", length, "--reason", "=the sale")
	}
	deferFor("1h").Exits(1, "is not due until")
	deferFor("169h").Exits(1, "at most 168h")
	deferFor("72h").OK("is now due")
	deferFor("7d").OK("is now due")
	i.plugin("status").OK("deferred, due in 6d")

	const owed = `Update; data.mode: "normal" -> "safe"`
	before := expectDebt(t, i.settings(), owed)
	harness.Must(t, env.Client.Delete(t.Context(), before))
	if after := expectDebt(t, i.settings(), owed); after.UID == before.UID || !after.Status.Deadline.Equal(before.Status.Deadline) {
		t.Errorf("the rebuilt debt is due at %s, and was at %s", after.Status.Deadline, before.Status.Deadline)
	}

	auditor := env.User(t, "auditor-"+i.namespace, "glassgate-auditor")
	report := func(args ...string) harness.Result {
		return auditor.Run(t, "kubectl-glassgate", append([]string{"report", "-n", i.namespace}, args...)...).OK()
	}
	expectRow := func(met string) {
		t.Helper()
		rows, err := csv.NewReader(strings.NewReader(report("-o", "csv").Stdout)).ReadAll()
		harness.Must(t, err)
		const released = "time,person,reason,operation,namespace,object,fields,outcome,resolution,settledAt,secondsToSettle,settledBy,commit,note,record,"
		cell := func(name string) string { return rows[1][slices.Index(rows[0], name)] }
		got := fmt.Sprint(cell("incident"), cell("placeholder"), cell("deadline"), cell("deadlineMet"), strings.Count(cell("deferrals"), "by "+i.oncall.Name))
		want := fmt.Sprint("INC-1 checkout is down", "false", before.Status.Deadline.UTC().Format(time.RFC3339), met, 2)
		if got != want || !strings.HasPrefix(strings.Join(rows[0], ","), released) {
			t.Errorf("the report is %q", rows)
		}
	}
	expectRow("")
	i.plugin("discard", "cm/settings", "--reason", "over").OK()
	expectRecords(t, i.settings(), "Stored/Discarded")
	harness.Must(t, env.Client.Delete(t.Context(), expectDebt(t, i.settings(), "Discarded")))
	expectRow("true")
	report("--until", "1h").OK("No emergency change")
	report("--until", time.Now().UTC().Format(time.DateOnly)).OK("met, deferred by " + i.oncall.Name)
}
