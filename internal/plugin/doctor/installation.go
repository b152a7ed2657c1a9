package doctor

import (
	"context"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// notInstalled says in one finding what every check would otherwise say.
func (d *Doctor) notInstalled(ctx context.Context) (Finding, bool) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if !apierrors.IsNotFound(d.get(ctx, webhookName, &appsv1.Deployment{})) {
		return Finding{}, false
	}
	return found(Broken, "glassgate is not installed in the namespace %s: it has no Deployment %s.", d.Namespace, webhookName).
		fix("Install it (docs/install.md), or name its namespace with --glassgate-namespace."), true
}

// checkInstallation looks for what the API server must know of glassgate.
func (d *Doctor) checkInstallation(ctx context.Context) ([]Finding, error) {
	var problems []Finding
	for _, kind := range []string{"Emergency", "EmergencyChange", "Debt"} {
		_, err := d.Client.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(kind).GroupKind(), v1alpha1.GroupVersion.Version)
		if meta.IsNoMatchError(err) {
			problems = append(problems, found(Broken, "The cluster does not serve the resource %s.", kind).
				fix("Apply the CRDs: helm show crds CHART | %s", d.command("apply", "--server-side", "--force-conflicts", "-f", "-")))
		} else if err != nil {
			return problems, err
		}
	}
	type part struct {
		kind, name, without string
		object              client.Object
	}
	parts := []part{
		{"ValidatingWebhookConfiguration", configurationName, "nothing is denied or recorded", &admissionv1.ValidatingWebhookConfiguration{}},
		{"MutatingWebhookConfiguration", configurationName, "no fix is held", &admissionv1.MutatingWebhookConfiguration{}},
	}
	for _, name := range []string{"glassgate-emergencies", "glassgate-changes", "glassgate-debts"} {
		parts = append(parts,
			part{"ValidatingAdmissionPolicy", name, "people can alter records", &admissionv1.ValidatingAdmissionPolicy{}},
			part{"ValidatingAdmissionPolicyBinding", name, "people can alter records", &admissionv1.ValidatingAdmissionPolicyBinding{}})
	}
	for _, p := range parts {
		if err := d.Client.Get(ctx, client.ObjectKey{Name: p.name}, p.object); apierrors.IsNotFound(err) {
			problems = append(problems, found(Broken, "The %s %s does not exist, so %s.", p.kind, p.name, p.without).fix(reinstall))
		} else if err != nil {
			return problems, err
		}
	}
	return unless(problems, "The resources, webhook configurations and admission policies are in place.")
}

func isManaged(mode string) bool { return mode == v1alpha1.ModeEnforce || mode == v1alpha1.ModeWarn }

// neverManaged are the namespaces that the webhook configurations leave out.
func (d *Doctor) neverManaged() []string {
	return []string{"kube-system", "kube-node-lease", d.Namespace}
}

// modes has the mode label of each namespace that is not being deleted.
func (d *Doctor) modes(ctx context.Context) (map[string]string, error) {
	var namespaces corev1.NamespaceList
	err := d.Client.List(ctx, &namespaces)
	modes := map[string]string{}
	for _, namespace := range namespaces.Items {
		if namespace.DeletionTimestamp == nil {
			modes[namespace.Name] = namespace.Labels[v1alpha1.LabelMode]
		}
	}
	return modes, err
}

// inMode returns the namespaces in which a mode has effect.
func (d *Doctor) inMode(modes map[string]string, mode string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(modes)), func(name string) bool {
		return modes[name] != mode || slices.Contains(d.neverManaged(), name)
	})
}

func (d *Doctor) checkNamespaces(ctx context.Context) ([]Finding, error) {
	modes, err := d.modes(ctx)
	if err != nil {
		return nil, err
	}
	label := func(namespace string) string {
		return d.command("label", "--overwrite", "namespace", namespace, v1alpha1.LabelMode+"="+v1alpha1.ModeWarn)
	}
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(modes)) {
		switch mode := modes[name]; {
		case mode == "":
		case slices.Contains(d.neverManaged(), name):
			findings = append(findings, found(Note, "The mode label of %s has no effect: glassgate never guards that namespace.", name))
		case !isManaged(mode) && !slices.Contains(d.Unguarded, name):
			findings = append(findings, found(Broken, "The mode of %s is %q, which guards nothing: the modes are enforce and warn.", name, mode).fix("%s", label(name)))
		}
	}
	enforced, warned := len(d.inMode(modes, v1alpha1.ModeEnforce)), len(d.inMode(modes, v1alpha1.ModeWarn))
	if enforced+warned == 0 {
		return append(findings, found(Note, "None is managed yet.").fix("%s", label("NAME"))), nil
	}
	return append(findings, found(OK, "%d in enforce mode, %d in warn mode.", enforced, warned)), nil
}
