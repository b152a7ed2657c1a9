package bench

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// BenchmarkController compares the controller's peak memory with an empty log
// and with 50,000 settled changes, and times a write's way into its debt.
func BenchmarkController(b *testing.B) {
	env := harness.New(b, harness.Options{Glassgate: true, Values: map[string]any{"webhook": map[string]any{"replicas": 1}}})
	namespace, oncall := env.Namespace(b, v1alpha1.ModeEnforce), env.User(b, "oncall", "edit")
	oncall.Run(b, "kubectl-glassgate", "open", "-n", namespace, "--reason", "INC-1").OK()
	var slowest time.Duration
	work := func() {
		for range 20 {
			start, object := time.Now(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "fix-"}}
			harness.Must(b, oncall.Client.Create(b.Context(), object))
			ref := v1alpha1.ObjectReference{Kind: "ConfigMap", Namespace: namespace, Name: object.Name}
			harness.Eventually(b, func() error {
				return env.Client.Get(b.Context(), client.ObjectKey{Namespace: namespace, Name: ref.DebtName()}, &v1alpha1.Debt{})
			})
			slowest = max(slowest, time.Since(start))
		}
	}
	controller := env.Glassgate.Controller
	work()
	empty := replicaPeakMiB(b, controller)

	const changes = 50_000
	controller.Terminate()
	putInEtcd(b, env, "/registry/glassgate.dev/emergencychanges/", changes, settledChange)
	harness.Eventually(b, func() error {
		if err := env.Client.Get(b.Context(), client.ObjectKeyFromObject(settledChange(changes-1)), &v1alpha1.EmergencyChange{}, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}}); err != nil {
			return fmt.Errorf("the API server has not cached the log: %w", err)
		}
		return nil
	})
	harness.Must(b, controller.Start(b.Context()))
	// The controller starts with a sweep of the whole log, which counts too.
	for b.Loop() {
		work()
		harness.Eventually(b, func() error {
			if !strings.Contains(controller.Log(), "Swept old records") {
				return errors.New("the first sweep has not ended")
			}
			return nil
		})
	}
	full := replicaPeakMiB(b, controller)
	b.ReportMetric(full, "peak-MiB")
	b.ReportMetric(full/empty, "x-empty-log")
	b.ReportMetric(slowest.Seconds(), "slowest-debt-s")
}
