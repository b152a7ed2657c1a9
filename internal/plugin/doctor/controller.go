package doctor

import (
	"context"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// leaderSilence is several times as long as a lease lasts.
	leaderSilence = time.Minute
	// electionTime is how long a Pod that has just become ready may take to lead.
	electionTime = 10 * time.Second
)

// checkController reads the leader's lease, which shows that it runs and reaches the API server.
func (d *Doctor) checkController(ctx context.Context) ([]Finding, error) {
	err := wait.PollUntilContextTimeout(ctx, time.Second, electionTime, true, func(context.Context) (bool, error) {
		var lease coordinationv1.Lease
		err := d.get(ctx, controllerName, &lease)
		holder, renewed := lease.Spec.HolderIdentity, lease.Spec.RenewTime
		return holder != nil && *holder != "" && renewed != nil && d.Now().Sub(renewed.Time) < leaderSilence, client.IgnoreNotFound(err)
	})
	switch {
	case err == nil:
		return only(found(OK, "Running."))
	case ctx.Err() != nil || !wait.Interrupted(err):
		return nil, err
	}
	return only(found(Broken, "No controller leads, so changes become no debts and nothing is settled.").
		fix("See why its Pod does not run: %s", d.commandHere("describe", "pods", "-l", "app.kubernetes.io/component=controller")))
}

// argument returns the value of one of a Deployment's flags.
func argument(deployment *appsv1.Deployment, flag string) (value string) {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, arg := range container.Args {
			if rest, found := strings.CutPrefix(arg, flag+"="); found {
				value = rest
			}
		}
	}
	return value
}

// mounted returns the name of the Secret or ConfigMap behind one of a Deployment's volumes.
func mounted(deployment *appsv1.Deployment, volume string) string {
	for _, candidate := range deployment.Spec.Template.Spec.Volumes {
		switch {
		case candidate.Name != volume:
		case candidate.Secret != nil:
			return candidate.Secret.SecretName
		case candidate.ConfigMap != nil:
			return candidate.ConfigMap.Name
		}
	}
	return ""
}
