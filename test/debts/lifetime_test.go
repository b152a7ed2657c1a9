package debts

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// receiver collects notifications. It fails the first, which has to come again.
type receiver struct {
	mu     sync.Mutex
	failed bool
	posts  []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var post struct {
		Event  string
		Object v1alpha1.ObjectReference
	}
	if err := json.NewDecoder(request.Body).Decode(&post); err != nil || !r.failed {
		r.failed = true
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.posts = append(r.posts, post.Object.Namespace+" "+post.Event)
}

func (r *receiver) expect(i *incident, want ...string) {
	i.t.Helper()
	harness.Eventually(i.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		var got []string
		for _, post := range r.posts {
			if event, ours := strings.CutPrefix(post, i.namespace+" "); ours {
				got = append(got, event)
			}
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("the notifications are %q, want %q", got, want)
		}
		return nil
	})
}

func expectMetrics(t *testing.T, lines ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		response, err := http.Get("http://" + env.Glassgate.Controller.MetricsAddress + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		for _, line := range lines {
			if !strings.Contains(string(text), "\n"+line+"\n") {
				return fmt.Errorf("the metrics lack %s", line)
			}
		}
		return err
	})
}

func TestAnOverdueDebtIsToldCountedAndNotified(t *testing.T) {
	posts := &receiver{}
	server := httptest.NewServer(posts)
	t.Cleanup(server.Close)
	urlFile := filepath.Join(t.TempDir(), "url")
	harness.Must(t, os.WriteFile(urlFile, []byte(server.URL+"/secret-path\r\n"), 0o644))
	args := []string{"--deadline=2s", "--notify-url-file=" + urlFile}
	restartController(t, args...)

	i := newIncident(t)
	i.plugin("open", "cm/settings", "--reason", "INC-1").OK()
	i.setMode("safe")
	debt := expectDebt(t, i.settings(), `Update; data.mode: "normal" -> "safe"; Overdue`)
	i.expectEvent("Debt", "Overdue")
	i.plugin("status").OK("OVERDUE by")
	harness.Must(t, env.Client.Status().Patch(t.Context(), debt, client.RawPatch("application/merge-patch+json", []byte(`{"status": {"pullRequest": "https://git.example/pulls/1"}}`))))
	posts.expect(i, "EmergencyOpened", "DebtOverdue", "DebtProposed")
	expectMetrics(t, `glassgate_debts{phase="Proposed"} 1`, `glassgate_notifications_total{result="failed"} 1`, `glassgate_debts_stalled 0`)
	if strings.Contains(env.Glassgate.Controller.Log(), "secret-path") {
		t.Error("the URL was logged")
	}

	env.Glassgate.Controller.Terminate()
	harness.Must(t, env.Glassgate.Controller.Start(t.Context(), args...))
	i.plugin("discard", "cm/settings", "--reason", "over").OK()
	posts.expect(i, "EmergencyOpened", "DebtOverdue", "DebtProposed", "DebtSettled")
	expectMetrics(t, `glassgate_debts{phase="Proposed"} 0`, `glassgate_changes_settled_total{resolution="Discarded"} 1`)
}

func (i *incident) expectEmergencies(want ...string) {
	i.t.Helper()
	harness.Eventually(i.t, func() error {
		var list v1alpha1.EmergencyList
		err := env.Client.List(i.t.Context(), &list, client.InNamespace(i.namespace))
		var got []string
		for _, emergency := range list.Items {
			got = append(got, emergency.Spec.Reason)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("the emergencies are %q, want %q", got, want)
		}
		return err
	})
}

func TestRetentionKeepsWhatStillMatters(t *testing.T) {
	i := newIncident(t)
	annotate := func(reason string) {
		i.kubectl("annotate", "deploy/checkout", "--overwrite", v1alpha1.AnnotationEmergency+"="+reason).OK()
	}
	annotate("on a revision")
	harness.Eventually(t, func() error {
		if out := i.kubectl("get", "replicasets", "-o", "yaml").Stdout; !strings.Contains(out, "on a revision") {
			return fmt.Errorf("no ReplicaSet has the annotation")
		}
		return nil
	})
	env.Kubectl(t, "patch", "deploy/checkout", "-n", i.namespace, "-p",
		`{"metadata": {"annotations": {"glassgate.dev/emergency": null}}, "spec": {"template": {"metadata": {"labels": {"new": "revision"}}}}}`).OK()
	annotate("on the object")
	i.plugin("open", "cm/settings", "--reason", "still owed").OK()
	i.setMode("safe")
	i.plugin("open", "--reason", "spent").OK()
	i.kubectl("create", "configmap", "extra").OK()
	i.plugin("revert", "cm/extra").OK()
	i.plugin("close").OK()
	i.plugin("open", "--reason", "open").OK()

	restartController(t, "--retention=1s")
	extra := i.ref("", "ConfigMap", "extra")
	expectRecords(t, extra)
	expectDebt(t, extra, "")
	i.expectEmergencies("on a revision", "on the object", "open", "still owed")
	expectRecords(t, i.settings(), "Stored")
}

// backUp takes a namespace's records as a backup tool keeps them, and deletes them.
func backUp(t *testing.T, namespace string) []unstructured.Unstructured {
	t.Helper()
	var objects []unstructured.Unstructured
	for _, kind := range []string{"DebtList", "EmergencyList", "EmergencyChangeList"} {
		var selector client.ListOption = client.InNamespace(namespace)
		if kind == "EmergencyChangeList" {
			selector = client.MatchingLabels{v1alpha1.LabelNamespace: namespace}
		}
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		harness.Must(t, env.Client.List(t.Context(), list, selector))
		objects = append(objects, list.Items...)
	}
	for _, object := range objects {
		harness.Must(t, env.Client.Delete(t.Context(), &object))
		delete(object.Object, "status")
		object.SetUID("")
		object.SetResourceVersion("")
		object.SetManagedFields(nil)
		object.SetCreationTimestamp(metav1.Time{})
	}
	return objects
}

func TestARestoreReopensNothingAndForgetsNothing(t *testing.T) {
	i := opened(t)
	i.setMode("safe")
	i.plugin("discard", "cm/settings", "--reason", "not needed").OK()
	i.kubectl("scale", "deploy/checkout", "--replicas=5").OK()
	i.plugin("close").OK()
	before := expectDebt(t, i.checkout(), "Update; spec.replicas: 2 -> 5")
	expectRecords(t, i.settings(), "Stored/Discarded")
	harness.Eventually(t, func() error { return allConfirmed(t, i.namespace) })

	controller := env.Glassgate.Controller
	controller.Terminate()
	objects := backUp(t, i.namespace)
	harness.Must(t, controller.Start(context.Background()))
	for _, object := range objects {
		harness.Must(t, env.Client.Create(t.Context(), &object))
	}

	if after := expectDebt(t, i.checkout(), "Update; spec.replicas: 2 -> 5"); !after.Status.Deadline.Equal(before.Status.Deadline) {
		t.Errorf("the deadline moved from %s to %s", before.Status.Deadline, after.Status.Deadline)
	}
	if settlement := expectDebt(t, i.settings(), "Discarded").Status.Settlement; settlement.By != i.oncall.Name || settlement.Note != "not needed" {
		t.Errorf("the settlement is %+v", settlement)
	}
	env.Run(t, "kubectl-glassgate", "report", "-n", i.namespace, "-o", "csv").OK("Stored,Discarded", "not needed")
	i.kubectl("scale", "deploy/checkout", "--replicas=6").Exits(1, "glassgate")
}
