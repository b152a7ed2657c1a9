package doctor

import (
	"context"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/callers"
)

// checkCallers reads the configurations, and then has the API server ask a replica whether it goes by them.
func (d *Doctor) checkCallers(ctx context.Context) ([]Finding, error) {
	var problems []Finding
	for _, c := range []struct{ kind, name, component string }{
		{"ValidatingWebhookConfiguration", configurationName, "webhook"},
		{"MutatingWebhookConfiguration", configurationName, "webhook"},
		{"ValidatingWebhookConfiguration", "glassgate-guard", "guard"},
	} {
		carried, err := d.carriesSecret(ctx, c.kind, c.name)
		if client.IgnoreNotFound(err) != nil {
			return problems, err
		}
		if !carried && !apierrors.IsNotFound(err) {
			problems = append(problems, found(Broken, "The %s %s carries no secret, so any Pod that reaches the port can forge a record.", c.kind, c.name).
				fix("The %s adds it once its rollout has ended. See why it has not: %s", c.component,
					d.commandHere("logs", "-l", "app.kubernetes.io/component="+c.component, "--tail=100")))
		}
	}
	if problems != nil {
		return problems, nil
	}
	var warnings warnings
	var err error
	probe := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: probePrefix, Labels: map[string]string{v1alpha1.LabelMode: v1alpha1.ModeWarn}}}
	d.patiently(ctx, func() bool {
		warnings, err = d.dryRun(ctx, probe, client.FieldOwner(callers.ProbeManager))
		return !warnings.has(callers.SaysUnchecked)
	})
	switch {
	case warnings.has(callers.SaysChecked):
		return only(found(OK, "The configurations carry the secret, and the webhook trusts no call without it."))
	case warnings.has(callers.SaysUnchecked):
		return only(found(Broken, "The configurations carry the secret, but the webhook trusts calls without it.").fix(reinstall))
	case err != nil:
		return nil, err
	}
	return only(found(Note, "The configurations carry the secret. The webhook could not be asked whether it goes by that."))
}

func (d *Doctor) carriesSecret(ctx context.Context, kind, name string) (carried bool, err error) {
	configuration := &unstructured.Unstructured{}
	configuration.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
	d.patiently(ctx, func() bool {
		err = d.Client.Get(ctx, client.ObjectKey{Name: name}, configuration)
		carried = err == nil && callers.StateOf(configuration).IsCarried()
		return carried || err != nil
	})
	return carried, err
}

// patiently allows for the few seconds that the check takes to start after an installation.
func (d *Doctor) patiently(ctx context.Context, done func() bool) {
	_ = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 6*time.Second, true, func(context.Context) (bool, error) { return done(), nil })
}

// sessionFinding tells someone on EKS how their session's name bears on their emergencies.
func sessionFinding(caller v1alpha1.Person) (finding Finding, is bool) {
	const ownName = "Give each person a session name of their own: role_session_name in the AWS profile, or sign in through IAM Identity Center."
	nextSession := v1alpha1.Person{Name: caller.Name + "0"}
	switch {
	case strings.HasSuffix(caller.Name, "EKSGetTokenAuth"):
		return found(Note, "You are %s, as is everyone who gets a token with --role-arn. You all share each other's emergencies, and records do not say who it was.", caller.Name).fix(ownName), true
	case !caller.Is(nextSession):
		return Finding{}, false
	case strings.Contains(caller.Name, "botocore-session-"):
		return found(Note, "You are %s, a session that the AWS CLI names anew for each set of credentials. Your emergencies outlast it, and are shared by all such sessions of the role.", caller.Name).fix(ownName), true
	}
	return found(Note, "You are %s, a session that aws-iam-authenticator or an AWS SDK names anew for each command. Your emergencies outlast it, and are shared by all such sessions of the role.", caller.Name).fix(ownName), true
}

func (d *Doctor) checkSession(context.Context) ([]Finding, error) {
	if finding, is := sessionFinding(d.Caller); is {
		return only(finding)
	}
	return nil, nil
}
