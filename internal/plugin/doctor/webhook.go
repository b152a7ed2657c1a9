package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/admission/settings"
)

// The webhook allows every dry run, with a warning that says what a real run would get.
const (
	saysDenied    = "is managed by Git"
	saysEmergency = "A real run would be allowed and recorded"
	saysNoEffect  = "has no effect: the modes are"
)

const probePrefix = "glassgate-doctor-"

// settings reads what the webhook is told.
func (d *Doctor) settings(ctx context.Context) (*settings.Settings, error) {
	var configMap corev1.ConfigMap
	if err := d.get(ctx, webhookName, &configMap); err != nil {
		return nil, fmt.Errorf("reading the webhook's settings: %w", err)
	}
	parsed, err := settings.Parse([]byte(configMap.Data["settings.yaml"]))
	if err != nil {
		return nil, fmt.Errorf("reading the webhook's settings in the ConfigMap %s: %w", webhookName, err)
	}
	return parsed, nil
}

// checkWebhook makes dry runs as the caller. A webhook that fails open shows in no other way.
func (d *Doctor) checkWebhook(ctx context.Context) ([]Finding, error) {
	current, err := d.settings(ctx)
	if err != nil {
		return missing(err, "The ConfigMap "+webhookName)
	}
	if !current.Identities.IsPerson(d.Caller) {
		return only(found(Unknown, "%s is not a person, so the API server would not call the webhook for a dry run.", d.Caller.Name).
			fix("Run doctor as a person, or name one with --as."))
	}
	modes, err := d.modes(ctx)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, mode := range []string{v1alpha1.ModeEnforce, v1alpha1.ModeWarn} {
		if namespaces := d.inMode(modes, mode); len(namespaces) > 0 {
			findings = append(findings, d.probeMode(ctx, current, mode, namespaces))
		}
	}
	if findings != nil {
		return findings, nil
	}
	// With nothing managed, a misspelt mode is the one thing that the webhook has a word for.
	warnings, err := d.dryRun(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: probePrefix, Labels: map[string]string{v1alpha1.LabelMode: "probe"}}})
	switch {
	case warnings.has(saysNoEffect):
		return only(found(OK, "It answers a dry run."))
	case err != nil:
		return nil, err
	}
	return only(d.silent(ctx, "of a new namespace"))
}

// probeMode tries a few namespaces, because one may have an exemption, a full quota or the caller's emergency.
func (d *Doctor) probeMode(ctx context.Context, current *settings.Settings, mode string, namespaces []string) Finding {
	const tries = 5
	var last Finding
	for _, namespace := range namespaces[:min(tries, len(namespaces))] {
		object := v1alpha1.ObjectReference{Version: "v1", Kind: "ConfigMap", Namespace: namespace, Name: probePrefix}
		if slices.ContainsFunc(current.Exemptions, func(e settings.Exemption) bool { return len(e.Fields) == 0 && e.Applies(d.Caller, object) }) {
			last = found(Unknown, "An exemption lets %s create ConfigMaps in %s, which is what doctor tries.", d.Caller.Name, namespace).
				fix("Run doctor as another person.")
			continue
		}
		warnings, err := d.dryRun(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: probePrefix}})
		switch {
		case warnings.has(saysDenied) && mode == v1alpha1.ModeWarn:
			return found(OK, "A dry run shows that a direct edit in %s gets a warning.", namespace)
		case warnings.has(saysDenied):
			return found(OK, "A dry run shows that a direct edit in %s is denied.", namespace)
		case warnings.has(saysEmergency):
			last = found(Note, "It answers, and would allow and record your edit in %s: %s", namespace, strings.Join(warnings, " "))
		case apierrors.IsInternalError(err) && strings.Contains(err.Error(), ".glassgate.dev"):
			return found(Broken, "%v", err).fix("%s", d.silent(ctx, "").Fix)
		case err != nil:
			last = couldNotCheck(fmt.Errorf("a dry run in %s: %w", namespace, err))
		default:
			return d.silent(ctx, "in "+namespace)
		}
	}
	return last
}

// silent tells the two reasons for no answer apart: no Pod, or no way to it.
func (d *Doctor) silent(ctx context.Context, where string) Finding {
	finding := found(Broken, "A dry run %s got no answer from the webhook, so edits pass unrecorded and no fix is held.", where)
	var deployment appsv1.Deployment
	if d.get(ctx, webhookName, &deployment) != nil || deployment.Status.ReadyReplicas == 0 {
		return finding.fix("No Pod is ready. See why: %s", d.commandHere("describe", "pods", "-l", "app.kubernetes.io/component=webhook"))
	}
	return finding.fix("Its Pods are ready. If the certificate is sound, the API server cannot reach them on port %s:\n"+
		"open that in the firewall and in network policies, or set webhook.hostNetwork (docs/reference/install.md).",
		strings.TrimPrefix(argument(&deployment, "--listen"), ":"))
}

type warnings []string

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

func (w *warnings) has(text string) bool {
	return slices.ContainsFunc(*w, func(warning string) bool { return strings.Contains(warning, text) })
}

// dryRun creates an object as a dry run. Silence gets a second try, because the
// API server takes a moment to learn of a new label or caBundle.
func (d *Doctor) dryRun(ctx context.Context, object client.Object, options ...client.CreateOption) (warnings, error) {
	var received warnings
	config := rest.CopyConfig(d.Config)
	config.WarningHandler, config.WarningHandlerWithContext = nil, &received
	c, err := client.New(config, client.Options{Scheme: d.Client.Scheme(), Mapper: d.Client.RESTMapper()})
	if err != nil {
		return nil, err
	}
	create := func() error {
		return c.Create(ctx, object.DeepCopyObject().(client.Object), append(options, client.DryRunAll)...)
	}
	if err = create(); err == nil && len(received) == 0 {
		time.Sleep(2 * time.Second)
		err = create()
	}
	return received, err
}
