package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/test/harness"
)

const manyObjects = 2000

// replicaCPUSeconds is the processor time that a replica has used, from Linux's /proc.
func replicaCPUSeconds(b *testing.B, replica *harness.Replica) (seconds float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", replica.PID()))
	harness.Must(b, err)
	const userTime, systemTime, ticksPerSecond = 13, 14, 100
	for _, column := range strings.Fields(string(stat))[userTime : systemTime+1] {
		ticks, err := strconv.ParseFloat(column, 64)
		harness.Must(b, err)
		seconds += ticks / ticksPerSecond
	}
	return seconds
}

// apiServerCalls is how many requests a replica has made, by its own metrics.
func apiServerCalls(b *testing.B, replica *harness.Replica) (calls float64) {
	response, err := http.Get("http://" + replica.MetricsAddress + "/metrics")
	harness.Must(b, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	harness.Must(b, err)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "rest_client_requests_total") {
			count, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
			harness.Must(b, err)
			calls += count
		}
	}
	return calls
}

func configMaps(count int, mode string) map[string]string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings-%d}\ndata: {mode: %s}\n", i, mode)
	}
	return map[string]string{"app/settings.yaml": text.String()}
}

var withoutSelfHeal = map[string]any{"syncPolicy": map[string]any{"automated": map[string]any{}}}

// deployMany makes an Application's objects as its first sync would, which takes Argo CD minutes.
func deployMany(b *testing.B, env *harness.Env, count int) *harness.App {
	app := env.ArgoCD.Deploy(b, configMaps(1, "first"), withoutSelfHeal)
	var writers errgroup.Group
	writers.SetLimit(4)
	for i := 1; i < count; i++ {
		name := fmt.Sprint("settings-", i)
		annotations := map[string]string{"argocd.argoproj.io/tracking-id": fmt.Sprintf("%s:/ConfigMap:%s/%s", app.Name, app.Namespace, name)}
		object := &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: name, Annotations: annotations},
			Data:       map[string]string{"mode": "first"},
		}
		annotations[corev1.LastAppliedConfigAnnotation] = string(field.Encode(object).Raw)
		writers.Go(func() error { return env.Client.Create(b.Context(), object, client.FieldOwner("argocd-controller")) })
	}
	harness.Must(b, writers.Wait())
	_, err := app.Push(b.Context(), "Declare all", configMaps(count, "first"))
	harness.Must(b, err)
	return app
}

// patiently waits for longer than a test would, up to the benchmark's own timeout.
func patiently(b *testing.B, gap time.Duration, done func() bool) {
	harness.Must(b, wait.PollUntilContextCancel(b.Context(), gap, false, func(context.Context) (bool, error) { return done(), nil }))
}

// BenchmarkControllerAtRest counts what the controller does for many open debts, in 20 Applications, when nothing changes.
func BenchmarkControllerAtRest(b *testing.B) {
	const applications, window = 20, time.Minute
	env := harness.New(b, harness.Options{GitOps: true})
	argo, err := url.Parse(env.ArgoCD.URL)
	harness.Must(b, err)
	var argoCalls atomic.Int64
	counter := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		argoCalls.Add(1)
		r.SetURL(argo)
	}})
	b.Cleanup(counter.Close)
	b.Cleanup(counter.CloseClientConnections)
	var apps []*harness.App
	for range applications {
		apps = append(apps, deployMany(b, env, manyObjects/applications))
	}
	// Argo CD would sync a new commit over the edits.
	for _, app := range apps {
		_, err := app.Wait(b.Context(), func(application *argocd.Application) bool {
			return application.Status.Sync.Status == "Synced" && len(application.Status.Resources) == manyObjects/applications
		})
		harness.Must(b, err)
	}
	harness.Must(b, env.Install(b.Context(), map[string]any{"webhook": map[string]any{"replicas": 1}, "argocd": map[string]any{"url": counter.URL}}))
	controller, person := env.Glassgate.Controller, env.User(b, "oncall", "cluster-admin")

	var writers errgroup.Group
	writers.SetLimit(4)
	for _, app := range apps {
		person.Run(b, "kubectl-glassgate", "open", "-n", app.Namespace, "--reason", "INC-1").OK()
		for i := range manyObjects / applications {
			object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: fmt.Sprint("settings-", i)}}
			writers.Go(func() error {
				return person.Client.Patch(b.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"data":{"mode":"safe"}}`)))
			})
		}
	}
	harness.Must(b, writers.Wait())
	awaitCompared(b, env)
	for _, app := range apps {
		awaitSyncOfHead(b, env, app)
	}
	addHistory(b, env, apps[0].Namespace)
	keepBusy(b, env)
	for b.Loop() {
		awaitFirstLooks(b, controller)
		calls, cpu := apiServerCalls(b, controller)+float64(argoCalls.Load()), replicaCPUSeconds(b, controller)
		time.Sleep(window)
		calls = apiServerCalls(b, controller) + float64(argoCalls.Load()) - calls
		b.ReportMetric(calls/window.Minutes()/manyObjects, "calls/debt/min")
		b.ReportMetric(1000*(replicaCPUSeconds(b, controller)-cpu)/window.Seconds(), "millicores")
	}
	b.ReportMetric(replicaPeakMiB(b, controller), "peak-MiB")
	b.ReportMetric(replicaPeakMiB(b, env.Glassgate.Webhooks[0]), "webhook-peak-MiB")
}

// awaitFirstLooks waits until a controller that has just started has read each debt and its object, and has
// then been slow for a while. It reads them once more when Argo CD has answered.
func awaitFirstLooks(b *testing.B, controller *harness.Replica) {
	const gap, slow = 10 * time.Second, 500
	var before float64
	slowGaps := 0
	patiently(b, gap, func() bool {
		calls := apiServerCalls(b, controller)
		if slowGaps++; calls < 2*manyObjects || calls-before > slow {
			slowGaps = 0
		}
		before = calls
		return slowGaps == 6
	})
}

// awaitSyncOfHead waits out the one sync that the edits cause: Argo CD had no need of it while nothing differed.
func awaitSyncOfHead(b *testing.B, env *harness.Env, app *harness.App) {
	patiently(b, time.Second, func() bool {
		application, err := env.ArgoCD.API.Get(b.Context(), app.Reference)
		harness.Must(b, err)
		last := application.Status.OperationState
		return application.Operation == nil && last.SyncResult != nil && slices.Equal(last.SyncResult.AllRevisions(), application.Status.Sync.AllRevisions())
	})
}

func awaitCompared(b *testing.B, env *harness.Env) {
	patiently(b, 5*time.Second, func() bool {
		var debts v1alpha1.DebtList
		harness.Must(b, env.Client.List(b.Context(), &debts))
		compared := slices.DeleteFunc(debts.Items, func(debt v1alpha1.Debt) bool {
			return !meta.IsStatusConditionFalse(debt.Status.Conditions, v1alpha1.ConditionInGit)
		})
		return len(compared) == manyObjects
	})
}

// BenchmarkSync times real Argo CD's sync of a commit that changes many objects, once in a namespace that is managed and once in one that is not.
func BenchmarkSync(b *testing.B) {
	env := harness.New(b, harness.Options{GitOps: true, Glassgate: true})
	app := deployMany(b, env, manyObjects)
	addHistory(b, env, app.Namespace)
	sync := func(mode string) float64 {
		commit, err := app.Push(b.Context(), "Change all", configMaps(manyObjects, mode))
		harness.Must(b, err)
		var state *argocd.OperationState
		patiently(b, 5*time.Second, func() bool {
			application, err := app.Wait(b.Context(), func(*argocd.Application) bool { return true })
			harness.Must(b, err)
			state = application.Status.OperationState
			return state != nil && state.Phase == "Succeeded" && slices.Contains(state.SyncResult.AllRevisions(), commit)
		})
		return state.FinishedAt.Sub(state.StartedAt.Time).Seconds()
	}
	seconds := map[string]float64{}
	for b.Loop() {
		for round, label := range []string{"=enforce", "-"} {
			env.Kubectl(b, "label", "--overwrite", "namespace", app.Namespace, v1alpha1.LabelMode+label).OK()
			seconds[label] = sync(fmt.Sprint("round-", round))
		}
	}
	b.ReportMetric(seconds["-"], "without-s")
	b.ReportMetric(seconds["=enforce"], "with-s")
	b.ReportMetric(seconds["=enforce"]/seconds["-"], "times")
}
