package webhook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// follow runs, in a shell, the command that a denial suggests.
func (s *scene) follow(who *harness.Identity, denial harness.Result) {
	s.t.Helper()
	_, command, _ := strings.Cut(denial.Exits(1, wayOut).Stderr, "\n  kubectl ")
	command, _, _ = strings.Cut(command, "\n")
	cmd, err := who.Command(s.t.Context(), "kubectl", "glassgate")
	harness.Must(s.t, err)
	cmd.Path, cmd.Args = "/bin/bash", []string{"bash", "-c", `"$0" ` + command, cmd.Path}
	harness.Run(s.t, cmd).OK()
}

// endEmergencies moves the end of the namespace's emergencies, as the passing of time would.
func (s *scene) endEmergencies(in time.Duration) {
	s.t.Helper()
	for _, emergency := range s.emergencies() {
		emergency.Spec.End = metav1.NewTime(time.Now().Add(in))
		harness.Must(s.t, env.Client.Update(s.t.Context(), &emergency))
	}
}

func TestDeniedThenAllowedAndRecorded(t *testing.T) {
	s := parallelScene(t)
	s.as(env.Identity, "annotate", "deployment/checkout", "argocd.argoproj.io/tracking-id=shop-prod:apps/Deployment:"+s.ns+"/checkout").OK()
	oncall := s.person("oncall", "edit", "sre")
	denial := s.as(oncall, "set", "image", "deployment/checkout", "app=shop:2").Exits(1,
		"deployment/checkout is managed by Git (Argo CD application shop-prod): change it there.\n"+
			"In an emergency, say why, then repeat your command:\n"+
			"  kubectl -n "+s.ns+` annotate deployment/checkout glassgate.dev/emergency="INC-123 why" --overwrite`)
	s.follow(oncall, denial)
	s.as(oncall, "set", "image", "deployment/checkout", "app=shop:2").OK()

	s.recorded(`spec.template.spec.containers[name=app].image: "shop:1" -> "shop:2"`)
	emergency, change := s.emergencies()[0], s.changes()[0]
	equal(t, "the duration", emergency.Spec.End.Sub(emergency.Spec.Start.Time), time.Hour)
	equal(t, "the record", []string{change.Spec.Person.Name, change.Spec.Reason, change.Spec.Emergency, change.Spec.Application.Name},
		[]string{"oncall", "INC-123 why", emergency.Name, "shop-prod"})
	equal(t, "the groups", change.Spec.Person.Groups, []string{"sre", "system:authenticated"})
	equal(t, "the number of extras", len(change.Spec.Person.Extra), 1)

	lines := s.audit(webhookLogs(), "emergency")
	for _, line := range lines {
		if line.Change == change.Name && line.Schema == "glassgate.dev/audit/v1" && line.Record == "stored" && len(line.Spec.Fields) == 1 {
			return
		}
	}
	t.Errorf("no audit line has the change: %+v", lines)
}

func TestTheAnnotationAndTheEditCanBeOneWrite(t *testing.T) {
	s := parallelScene(t)
	s.kubectl("patch", "configmap/flags", "-p", `{"metadata":{"annotations":{"glassgate.dev/emergency":"INC-1"}},"data":{"mode":"safe"}}`).
		OK("Warning: Emergency open on configmap/flags until")
	s.pipe(s.oncall, "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: new-, annotations: {glassgate.dev/emergency: INC-1}}}", "create").OK()
	s.recorded(`data.mode: "normal" -> "safe"`, "Create configmap/"+strings.Fields(s.get("configmaps", "{.items[*].metadata.name}"))[2])
}

func TestAnEmergencyIsOnePersonsOnOneObject(t *testing.T) {
	s := parallelScene(t)
	colleague := s.person("colleague", "edit")
	s.annotate("deployment/checkout", "INC-1 it's \"down\"; $(true) 障害").OK()
	s.kubectl("label", "configmap/flags", "a=b").Exits(1, wayOut)

	denial := s.as(colleague, "scale", "deployment/checkout", "--replicas=9").Exits(1, "permits only oncall")
	s.follow(colleague, denial)
	s.as(colleague, "scale", "deployment/checkout", "--replicas=9").OK()
	s.scale(3).OK()
	equal(t, "the colleague's reason", s.changes()[0].Spec.Reason, "INC-1 it's \"down\"; $(true) 障害")
}

func TestAnEmergencyWarnsAndEnds(t *testing.T) {
	s := parallelScene(t)
	s.annotate("deployment/checkout", "INC-1").OK()
	equal(t, "an early warning", s.scale(3).OK().Stderr, "")
	s.endEmergencies(5*time.Minute - time.Second)
	s.scale(4).OK("Warning: Your emergency on deployment/checkout ends in 4m")
	s.endEmergencies(-time.Second)
	s.scale(5).Exits(1, "Your emergency on deployment/checkout ended at", "kubectl glassgate extend -n "+s.ns, `"INC-1 (2)"`)

	// Neither the annotation that is left, nor its reason given again, opens anything.
	s.kubectl("set", "image", "deployment/checkout", "app=shop:2").Exits(1, wayOut)
	s.kubectl("annotate", "deployment/checkout", v1alpha1.AnnotationEmergency+"-").OK()
	s.follow(s.oncall, s.annotate("deployment/checkout", " INC-1 ").Exits(1, "oncall used that reason on it"))
	s.scale(5).OK()
}

func TestAnEmergencyClosesAtOnce(t *testing.T) {
	s := parallelScene(t)
	s.follow(s.oncall, s.kubectl("create", "configmap", "new").Exits(1, "add configmap/new there", "Or give the new object the annotation"))
	s.kubectl("create", "configmap", "new").OK()
	s.kubectl("glassgate", "close").OK()
	s.scale(5).Exits(1, "Your emergency on all of namespace")
}

func TestBadReasonsAreRefused(t *testing.T) {
	s := parallelScene(t)
	for _, blank := range []string{"", " \t\n", "\u200b\u3000"} {
		s.annotate("configmap/flags", blank).Exits(1, "the reason is blank")
	}
	s.annotate("configmap/flags", strings.Repeat("障", 1025)).Exits(1, "1025 characters, and the limit is 1024")
	equal(t, "emergencies", len(s.emergencies()), 0)
	s.annotate("configmap/flags", strings.Repeat("障", 1024)).OK()
	equal(t, "emergencies", len(s.emergencies()), 1)
}

func TestAReasonStaysText(t *testing.T) {
	s := parallelScene(t)
	s.annotate("deployment/checkout", "INC-1\n\x1b[2J'`id`").OK()
	colleague := s.person("colleague", "edit")
	denial := s.as(colleague, "scale", "deployment/checkout", "--replicas=9")
	if strings.Contains(denial.Output()+webhookLogs(), "\x1b") {
		t.Errorf("a terminal escape came through: %q", denial.Output())
	}
	s.follow(colleague, denial)
	equal(t, "the reason", s.get("deployment/checkout", `{.metadata.annotations.glassgate\.dev/emergency}`), "INC-1\n\x1b[2J'`id`")
	s.as(colleague, "scale", "deployment/checkout", "--replicas=9").OK()
}

func TestWarnModeWarnsAndShowsWho(t *testing.T) {
	t.Parallel()
	s := newScene(t, v1alpha1.ModeWarn)
	s.scale(5).OK("Warning: In enforce mode this would be denied: deployment/checkout is managed by Git",
		"Warning: "+wayOut, "Warning:   kubectl -n "+s.ns+" annotate deployment/checkout")
	s.recorded()
	s.event("WouldDeny", "oncall would be denied: update deployment/checkout (spec.replicas)")
	equal(t, "the audit line's paths", s.audit(webhookLogs(), "warned")[0].Paths, "spec.replicas")

	s.annotate("deployment/checkout", "INC-1").OK()
	s.scale(6).OK()
	s.recorded("spec.replicas: 5 -> 6")
}

func TestDryRunsSayWhatARealRunWouldGet(t *testing.T) {
	s := parallelScene(t)
	changed := strings.Replace(shop, "shop:1", "shop:2", 1)
	s.pipe(s.oncall, changed, "diff").Exits(1, "+        image: shop:2", "Warning: A real run would be denied: deployment/checkout")
	s.kubectl("delete", "configmap/flags", "--dry-run=server").OK("A real run would be denied")
	s.kubectl("annotate", "configmap/flags", v1alpha1.AnnotationEmergency+"=INC-1", "--dry-run=server").OK("A real run would be allowed and recorded")
	equal(t, "emergencies", len(s.emergencies()), 0)
	s.open("INC-1")
	s.pipe(s.oncall, changed, "apply", "--dry-run=server").OK("A real run would be allowed and recorded")
	s.recorded()
}

func TestSecretValuesAppearNowhere(t *testing.T) {
	s := parallelScene(t)
	secret := func(value string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: db, annotations: {copy: 'pw=%s'}}, stringData: {password: %[1]s}}", value)
	}
	said := s.pipe(s.oncall, secret("hunter2-one"), "apply").Exits(1, wayOut).Output()
	s.open("INC-1")
	for _, value := range []string{"hunter2-one", "hunter2-two", "hunter2-three"} {
		said += s.pipe(s.oncall, secret(value), "apply").OK().Output()
	}
	said += s.kubectl("delete", "secret/db").OK().Output()
	update := []string{"data.password: (redacted) -> (redacted)", "metadata.annotations.copy: (redacted) -> (redacted)"}
	s.recorded("Create secret/db", update[0], update[1], update[0], update[1], "Delete secret/db")

	said += webhookLogs() + s.as(env.Identity, "get", "emergencychanges,emergencies,events", "-l", "!none", "-o", "json").OK().Stdout
	for _, telltale := range []string{"hunter2", "aHVudGVyMi"} {
		if strings.Contains(said, telltale) {
			t.Errorf("%s was shown", telltale)
		}
	}
}
