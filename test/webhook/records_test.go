package webhook

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

func (s *scene) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: name}}
}

func merge(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

func (s *scene) setKey(name, key, value string) error {
	return s.oncall.Client.Patch(s.t.Context(), s.configMap(name), merge(`{"data":{%q:%q}}`, key, value))
}

func TestTheSameChangeAgainIsANewRecord(t *testing.T) {
	s := parallelScene(t)
	s.open("INC-1")
	for _, replicas := range []int{5, 2, 5} {
		s.scale(replicas).OK()
	}
	s.recorded("spec.replicas: 2 -> 5", "spec.replicas: 5 -> 2", "spec.replicas: 2 -> 5")
}

func TestAWriteThatMeetsConflictsHasOneRecord(t *testing.T) {
	s := parallelScene(t)
	s.open("INC-1")
	// A controller gets in first, the first three times that the write is admitted.
	var mu sync.Mutex
	conflicts := 0
	s.otherWebhook("Validating", "configmaps", func(request admissionRequest) admissionResponse {
		if request.UserInfo.Username == s.oncall.Name {
			mu.Lock()
			defer mu.Unlock()
			if conflicts++; conflicts <= 3 {
				return admissionResponse{Allowed: env.Client.Patch(t.Context(), s.configMap("flags"), merge(`{"data":{"tick":"%d"}}`, conflicts)) == nil}
			}
		}
		return admissionResponse{Allowed: true}
	})
	harness.Must(t, s.setKey("flags", "mode", "safe"))
	equal(t, "conflicts", s.get("configmap/flags", "{.data.tick}"), "3")
	s.recorded(modeChange)
}

func TestAMebibyteObject(t *testing.T) {
	s := parallelScene(t)
	// JSON writes each of these in six bytes.
	large := s.configMap("large")
	large.Data = map[string]string{"page": strings.Repeat("<", 1<<20-100), "mode": "normal"}
	harness.Must(t, env.Client.Create(t.Context(), large))
	s.kubectl("label", "configmap/large", "a=b").Exits(1, wayOut)

	s.open("INC-1")
	large.Data = map[string]string{"page": strings.Repeat(">", 1<<20-100), "mode": "safe"}
	harness.Must(t, s.oncall.Client.Update(t.Context(), large))
	s.kubectl("delete", "configmap/large").OK()
	s.recorded(modeChange, "data.page: (too large to keep) -> (too large to keep)", "Delete configmap/large")
	equal(t, "the digest", s.changes()[0].Spec.Fields[1].NewDigest, field.Digest(large.Data["page"]))
}

func TestOnlyOneOfManyGetsAReason(t *testing.T) {
	s := parallelScene(t)
	people := []*harness.Identity{s.oncall, s.oncall, s.oncall, s.person("colleague", "edit"), s.person("third", "edit")}
	var writes errgroup.Group
	for i, person := range people {
		writes.Go(func() error {
			return person.Client.Patch(t.Context(), s.configMap("flags"), merge(`{"metadata":{"annotations":{%q:"INC-1"}},"data":{"k%d":"v"}}`, v1alpha1.AnnotationEmergency, i))
		})
	}
	if err := writes.Wait(); err == nil || !strings.Contains(err.Error(), wayOut) {
		t.Fatalf("want a denial, got %v", err)
	}
	winner := s.emergencies()[0].Spec.Person.Name
	for i, person := range people {
		equal(t, "whether the write of "+person.Name+" was stored", s.get("configmap/flags", fmt.Sprintf("{.data.k%d}", i)) == "v", person.Name == winner)
	}
}

// auditedByAPIServer waits until the API server's audit log has a line about the scene with all the texts.
func (s *scene) auditedByAPIServer(texts ...string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		log, err := os.ReadFile(auditLog)
	lines:
		for line := range strings.Lines(string(log)) {
			for _, text := range append(texts, s.ns) {
				if !strings.Contains(line, text) {
					continue lines
				}
			}
			return nil
		}
		return fmt.Errorf("no line has %q (%w):\n%s", texts, err, log)
	})
}

func TestTheFactsReachTheAPIServersAuditLog(t *testing.T) {
	s := parallelScene(t)
	s.oncall = s.person("audited", "edit")
	s.scale(5).Exits(1)
	s.auditedByAPIServer(`"enforce.glassgate.dev/decision":"denied"`)
	s.open("INC-1")
	s.scale(5).OK()
	s.auditedByAPIServer(`"enforce.glassgate.dev/decision":"emergency"`, `"enforce.glassgate.dev/reason":"INC-1"`,
		`"enforce.glassgate.dev/paths":"spec.replicas"`, `"enforce.glassgate.dev/change":"`+s.changes()[0].Name)
}

func (s *scene) emergency(name, person string, length time.Duration) string {
	now := time.Now()
	return fmt.Sprintf(`{apiVersion: glassgate.dev/v1alpha1, kind: Emergency, metadata: {name: %s},
		spec: {person: {name: %s}, reason: INC-1, object: {kind: Namespace, name: %s}, start: %q, end: %q}}`,
		name, person, s.ns, now.Format(time.RFC3339), now.Add(length).Format(time.RFC3339))
}

// The policies run in the API server. The caller makes sure that the webhook is down.
func testPeopleWriteOnlyTheirOwnName(t *testing.T) {
	s := newScene(t, v1alpha1.ModeEnforce)
	colleague, admin := s.person("colleague", "edit"), env.User(t, "platform", "cluster-admin")
	create := func(who *harness.Identity, manifest string) harness.Result { return s.pipe(who, manifest, "create") }
	for _, who := range []*harness.Identity{colleague, admin, env.ServiceAccount(t, s.ns, "tenant", "edit")} {
		create(who, s.emergency("a", "oncall", time.Hour)).Exits(1, "in your own name, which is "+who.Name)
	}
	create(s.oncall, s.emergency("a", "oncall, groups: [sre]", time.Hour)).Exits(1, "your own UID and groups")
	create(s.oncall, s.emergency("a", "oncall", 5*time.Hour)).Exits(1, "at most 4h")
	create(s.oncall, strings.Replace(s.emergency("a", "oncall", time.Hour), "INC-1", `" "`, 1)).Exits(1, "blank")
	create(s.oncall, s.emergency("a", "oncall", time.Hour)).OK()

	patch := func(who *harness.Identity, object, patch string, more ...string) harness.Result {
		return s.as(who, append([]string{"patch", object, "--type=merge", "-p", patch}, more...)...)
	}
	endIn := func(in time.Duration) string {
		return fmt.Sprintf(`{"spec":{"end":%q}}`, time.Now().Add(in).Format(time.RFC3339))
	}
	patch(colleague, "emergency/a", `{"spec":{"person":{"name":"colleague"}}}`).Exits(1, "can only be ended sooner")
	patch(s.oncall, "emergency/a", `{"spec":{"start":"2020-01-01T00:00:00Z"}}`).Exits(1, "can only be ended sooner")
	patch(colleague, "emergency/a", endIn(0)).Exits(1, "only oncall or an administrator")
	patch(admin, "emergency/a", endIn(time.Minute)).OK()
	patch(s.oncall, "emergency/a", endIn(0)).OK()
	patch(s.oncall, "emergency/a", endIn(time.Minute)).Exits(1, "can only be ended sooner")
	s.kubectl("delete", "emergency/a").Exits(1, "forbidden")

	env.Apply(t, s.ns, "{apiVersion: glassgate.dev/v1alpha1, kind: Debt, metadata: {name: a}, spec: {object: {kind: ConfigMap, name: flags}}}")
	patch(s.oncall, "debt/a", `{"spec":{"discard":{"by":"colleague","reason":"r"}}}`).Exits(1, "a discard must be in your own name")
	patch(s.oncall, "debt/a", `{"spec":{"object":{"name":"other"}}}`).Exits(1, "another object")
	patch(s.oncall, "debt/a", `{"metadata":{"labels":{"glassgate.dev/settled":"Reverted"}}}`).Exits(1, "are glassgate's")
	patch(admin, "debt/a", `{"status":{"phase":"Settled"}}`, "--subresource=status").Exits(1, "are glassgate's")
	deferral := func(by, reason, until string) harness.Result {
		return patch(s.oncall, "debt/a", fmt.Sprintf(`{"spec":{"deferral":{"by":%q,"reason":%q,"until":%q}}}`, by, reason, until))
	}
	deferral("oncall", "r", "2030-01-01T00:00:00Z").Exits(1, "by at most 168h")
	patch(env.Identity, "debt/a", `{"status":{"latestDeadline":"2030-01-01T00:00:00Z"}}`, "--subresource=status").OK()
	deferral("oncall", "r", "2030-01-01T00:00:01Z").Exits(1, "by at most 168h")
	deferral("colleague", "r", "2030-01-01T00:00:00Z").Exits(1, "a deferral must be in your own name")
	deferral("oncall", " ", "2030-01-01T00:00:00Z").Exits(1, "blank")
	deferral("oncall", "r", "2030-01-01T00:00:00Z").OK()
	patch(s.oncall, "debt/a", `{"spec":{"discard":{"by":"oncall","reason":"r"}}}`).OK()
	patch(colleague, "debt/a", `{"spec":{"discard":{"reason":"other words"}}}`).Exits(1, "a discard must be in your own name")
	patch(colleague, "debt/a", `{"spec":{"writeBackRequested":"2026-01-01T00:00:00Z"}}`).OK()

	change := fmt.Sprintf(`{apiVersion: glassgate.dev/v1alpha1, kind: EmergencyChange, metadata: {name: %s}, spec: {person: {name: platform},
		reason: r, time: "2026-01-01T00:00:00.000000Z", operation: Update, object: {kind: ConfigMap, name: flags}}}`, s.ns)
	const refusal = "people cannot alter the log"
	create(admin, change).Exits(1, refusal)
	create(env.Identity, change).OK()
	record := "emergencychange/" + s.ns
	patch(admin, record, `{"metadata":{"labels":{"glassgate.dev/settled":"Reverted"}}}`).Exits(1, refusal)
	patch(admin, record, `{"metadata":{"annotations":{"glassgate.dev/status":"{}"}}}`).Exits(1, refusal)
	patch(admin, record, `{"status":{"outcome":"NotStored"}}`, "--subresource=status").Exits(1, refusal)
	patch(env.Identity, record, `{"spec":{"reason":"other"}}`).Exits(1, "cannot be altered")
	admin.Kubectl(t, "delete", record).Exits(1, refusal)
	for _, object := range []string{record, "debt/a", "emergency/a"} {
		patch(admin, object, `{"metadata":{"managedFields":[{}]}}`).OK()
	}
	s.kubectl("get", "emergencychanges").Exits(1, "forbidden")
}

func TestARestoreKeepsWhatWasOpenAndWhatWasOver(t *testing.T) {
	s := parallelScene(t)
	s.annotate("deployment/checkout", "INC-1").OK()
	s.scale(5).OK()
	s.kubectl("set", "image", "deployment/checkout", "app=shop:2").OK()
	harness.Must(t, env.Client.Patch(t.Context(), &s.changes()[0], merge(`{"metadata":{"labels":{%q:"Discarded"}}}`, v1alpha1.LabelSettled)))
	s.endEmergencies(-time.Hour)
	s.annotate("configmap/flags", "INC-2").OK()
	env.Apply(t, s.ns, "{apiVersion: glassgate.dev/v1alpha1, kind: Debt, metadata: {name: a}, spec: {object: {kind: ConfigMap, name: a}, discard: {by: oncall, reason: r}}}")

	backups := []string{
		s.as(env.Identity, "get", "emergencies,debts,deployments,configmaps", "--field-selector=metadata.name!=kube-root-ca.crt", "-o", "yaml").OK().Stdout,
		env.Kubectl(t, "get", "emergencychanges", "-l", v1alpha1.LabelNamespace+"="+s.ns, "-o", "yaml").OK().Stdout,
	}
	velero := env.ServiceAccount(t, "velero", "velero", "cluster-admin")
	for _, backup := range backups {
		s.pipe(velero, backup, "delete").OK()
		s.pipe(velero, backup, "create").OK()
	}

	s.recorded("spec.replicas: 2 -> 5", imagePath+`: "shop:1" -> "shop:2"`)
	s.scale(6).Exits(1, "Your emergency on deployment/checkout ended")
	harness.Must(t, s.setKey("flags", "mode", "safe"))
	flux := s.gitOps("kustomize-controller")
	// With its emergency long over, a restored change is found by the next survey.
	harness.Eventually(t, func() error {
		s.as(env.Identity, "set", "image", "deployment/checkout", "app=shop:2").OK()
		s.sync(flux, shop).OK()
		if got := s.get("deployment/checkout", "{.spec.replicas} "+templatePath+".image}"); got != "2 shop:2" {
			return fmt.Errorf("the Deployment has %s", got)
		}
		return nil
	})
}
