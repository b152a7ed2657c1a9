package webhook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

func (s *scene) annotateAs(who *harness.Identity, object, reason string) harness.Result {
	s.t.Helper()
	return s.as(who, "annotate", object, v1alpha1.AnnotationEmergency+"="+reason, "--overwrite")
}

func TestAColleagueJoinsOnlyWhileTheIncidentLasts(t *testing.T) {
	s := parallelScene(t)
	bob, cy := s.person("bob", "edit"), s.person("cy", "edit")
	scale := func(who *harness.Identity) harness.Result {
		return s.as(who, "scale", "deployment/checkout", fmt.Sprint("--replicas=", 3+len(who.Name)))
	}
	s.annotate("deployment/checkout", "INC-1").OK()
	s.as(bob, "set", "image", "deployment/checkout", "app=shop:2").Exits(1, `emergency="INC-1" --overwrite`)
	s.annotateAs(bob, "deployment/checkout", "INC-1").OK("Emergency open on deployment/checkout")
	scale(bob).OK()
	scale(s.oncall).OK()

	s.as(bob, "glassgate", "close").OK()
	s.annotateAs(bob, "deployment/checkout", "INC-1").OK("opens no emergency")
	scale(bob).Exits(1, "Your emergency on deployment/checkout ended at")

	s.kubectl("glassgate", "close").OK()
	s.annotateAs(cy, "deployment/checkout", "INC-1").OK("opens no emergency")
	scale(cy).Exits(1, `"INC-1 (2)"`)
	equal(t, "the number of emergencies", len(s.emergencies()), 2)
}

func TestASavedCopyJoinsNothing(t *testing.T) {
	s := parallelScene(t)
	bob := s.person("bob", "edit")
	s.annotate("configmap/flags", "INC-1").OK()
	saved := "{apiVersion: v1, kind: ConfigMap, metadata: {name: flags, annotations: {glassgate.dev/emergency: INC-1}}, data: {mode: old}}"
	s.kubectl("annotate", "configmap/flags", v1alpha1.AnnotationEmergency+"-").OK()
	for _, verb := range []string{"apply", "replace"} {
		s.pipe(bob, saved, verb).Exits(1, "oncall used that reason")
	}
	s.as(bob, "patch", "configmap/flags", "-p", `{"metadata":{"annotations":{"glassgate.dev/emergency":"INC-1"}},"data":{"mode":"safe"}}`).OK("Emergency open")
	s.recorded(`data.mode: "normal" -> "safe"`)
}

func TestAColleagueJoinsFromTheEditor(t *testing.T) {
	s := parallelScene(t)
	bob := s.person("bob", "edit")
	s.annotate("configmap/flags", "INC-1").OK()
	edit := func(annotation string) error {
		return bob.Client.Patch(t.Context(), s.configMap("flags"),
			merge(`{"metadata":{"annotations":{%q:%q}},"data":{"mode":"safe"}}`, v1alpha1.AnnotationEmergency, annotation), client.FieldOwner("kubectl-edit"))
	}
	if err := edit("INC-1"); err == nil || !strings.Contains(err.Error(), "managed by Git") {
		t.Fatalf("got %v", err)
	}
	harness.Must(t, edit("INC-1 "))
	equal(t, "the reason", s.changes()[0].Spec.Reason, "INC-1")
}

func TestManyWhoGiveOneReasonAtOnceAllGetIn(t *testing.T) {
	s := parallelScene(t)
	var writes errgroup.Group
	people := []*harness.Identity{s.oncall, s.person("bob", "edit"), s.person("cy", "edit"), s.person("di", "edit")}
	for _, person := range people {
		writes.Go(func() error {
			return person.Client.Patch(t.Context(), s.configMap("flags"), merge(`{"metadata":{"annotations":{%q:"INC-1"}}}`, v1alpha1.AnnotationEmergency), client.FieldOwner("kubectl-annotate"))
		})
	}
	harness.Must(t, writes.Wait())
	for _, person := range people {
		s.as(person, "label", "configmap/flags", person.Name+"=in").OK()
	}
	equal(t, "the number of emergencies", len(s.emergencies()), len(people))
}

func TestThePlaceholderWorksOnceAndJoinsNothing(t *testing.T) {
	s := parallelScene(t)
	bob := s.person("bob", "edit")
	s.annotate("deployment/checkout", v1alpha1.PlaceholderReason).OK("placeholder from the denial")
	s.scale(5).OK()
	s.annotateAs(bob, "deployment/checkout", v1alpha1.PlaceholderReason).OK("opens no emergency")
	s.as(bob, "glassgate", "open", "deployment/checkout", "--reason", v1alpha1.PlaceholderReason).Exits(1, "placeholder", "INC-123 why (2)")
	s.annotateAs(bob, "deployment/checkout", "INC-123 why (2)").OK("placeholder from the denial")
	s.annotateAs(bob, "configmap/flags", v1alpha1.PlaceholderReason).OK("placeholder from the denial")
	equal(t, "the incidents", strings.Count(s.kubectl("glassgate", "status").OK().Stdout, "Incident:"), 3)
}

func TestAnEmergencysLengthIsASetting(t *testing.T) {
	install(t, "emergency: {duration: 20m, maxDuration: 90m}")
	s := newScene(t, v1alpha1.ModeEnforce)
	s.annotate("deployment/checkout", "INC-1").OK()
	s.kubectl("glassgate", "open", "configmap/flags", "--reason", "INC-1").OK()
	s.kubectl("glassgate", "open", "--reason", "INC-2", "--for", "2h").Exits(1, "at most 1h30m")
	s.kubectl("glassgate", "open", "--reason", "INC-2", "--for", "80m").OK()
	s.pipe(s.oncall, s.emergency("a", "oncall", 91*time.Minute), "create").Exits(1, "at most 90m")
	s.kubectl("glassgate", "extend").OK()
	lengths := map[string][]time.Duration{}
	for _, e := range s.emergencies() {
		lengths[e.Spec.Object.Kind] = append(lengths[e.Spec.Object.Kind], e.End().Sub(e.Spec.Start.Time).Round(10*time.Minute)/time.Minute)
	}
	equal(t, "the minutes", lengths, map[string][]time.Duration{"Deployment": {20, 40}, "ConfigMap": {20, 40}, "Namespace": {80, 90}})
}
