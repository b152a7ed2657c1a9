package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// replicaCPUSeconds is the processor time that a replica has used, from Linux's /proc.
func replicaCPUSeconds(b *testing.B, replica *harness.Replica) (seconds float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", replica.PID()))
	harness.Must(b, err)
	const userTime, systemTime, ticksPerSecond = 13, 14, 100
	for _, field := range strings.Fields(string(stat))[userTime : systemTime+1] {
		ticks, err := strconv.ParseFloat(field, 64)
		harness.Must(b, err)
		seconds += ticks / ticksPerSecond
	}
	return seconds
}

// BenchmarkControllerSize measures what the chart's requests rest on: the
// controller idle, and in an incident that changes many Deployments.
func BenchmarkControllerSize(b *testing.B) {
	const debts = 200
	env := harness.New(b, harness.Options{Glassgate: true, Values: map[string]any{"webhook": map[string]any{"replicas": 1}}})
	controller, webhook := env.Glassgate.Controller, env.Glassgate.Webhooks[0]
	person := env.User(b, "oncall", "cluster-admin")
	controllerIdle, webhookIdle := replicaPeakMiB(b, controller), replicaPeakMiB(b, webhook)
	controllerBefore, webhookBefore := replicaCPUSeconds(b, controller), replicaCPUSeconds(b, webhook)
	made := 0
	for b.Loop() {
		for range debts {
			newImageWriter(b, env, person, v1alpha1.ModeEnforce).write(b, 1)
		}
		made += debts
		harness.Eventually(b, func() error {
			var list v1alpha1.DebtList
			if err := env.Client.List(b.Context(), &list); err != nil || len(list.Items) == made {
				return err
			}
			return fmt.Errorf("%d debts of %d", len(list.Items), made)
		})
	}
	b.ReportMetric(controllerIdle, "idle-MiB")
	b.ReportMetric(webhookIdle, "webhook-idle-MiB")
	b.ReportMetric(replicaPeakMiB(b, controller), "incident-MiB")
	b.ReportMetric(replicaPeakMiB(b, webhook), "webhook-incident-MiB")
	b.ReportMetric(1000*(replicaCPUSeconds(b, controller)-controllerBefore)/float64(made), "cpu-ms/debt")
	b.ReportMetric(1000*(replicaCPUSeconds(b, webhook)-webhookBefore)/float64(made), "webhook-cpu-ms/debt")
}
