package doctor

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// serverEntry is the entry of the validating configuration that Argo CD's server reaches.
const serverEntry = "argocd-server.plain.glassgate.dev"

// checkApplicationGuard says whether argocd app set and the UI can change what is deployed with no record.
func (d *Doctor) checkApplicationGuard(ctx context.Context) ([]Finding, error) {
	if _, err := d.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: gitops.ArgoGroup, Kind: gitops.ApplicationKind}); meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var configuration admissionv1.ValidatingWebhookConfiguration
	if err := d.Client.Get(ctx, client.ObjectKey{Name: configurationName}, &configuration); err != nil {
		return nil, client.IgnoreNotFound(err) // The check of the installation has said so.
	}
	const open = "argocd app set, and edits to an Application in Argo CD's UI, change what is deployed without Git"
	at := slices.IndexFunc(configuration.Webhooks, func(entry admissionv1.ValidatingWebhook) bool { return entry.Name == serverEntry })
	if at < 0 {
		return only(found(Note, "Applications are not guarded: %s, and leave no record.", open).
			fix("Set argocd.guardApplications to warn, and later to enforce (docs/enforce.md)."))
	}
	strangers, err := d.unknownServers(ctx)
	switch {
	case err != nil:
		return nil, err
	case strangers != nil:
		return only(found(Broken, "Argo CD's server runs as %s, which glassgate does not know for it: %s.", some(strangers), open).
			fix("Add it to identities.argoCDServer.users."))
	case strings.HasSuffix(addressOf(configuration.Webhooks[at].ClientConfig), "/"+v1alpha1.ModeWarn):
		return only(found(Note, "Applications are guarded in warn mode: %s, and are only counted.", open).
			fix("Once kubectl glassgate warnings shows nothing routine, set argocd.guardApplications to enforce."))
	}
	return only(found(OK, "A change to an Application needs an emergency, also through Argo CD."))
}

// unknownServers goes by the labels that Argo CD's manifests and its chart give the server's account.
func (d *Doctor) unknownServers(ctx context.Context) (names []string, err error) {
	current, err := d.settings(ctx)
	if err != nil {
		return nil, err
	}
	var accounts corev1.ServiceAccountList
	err = d.Client.List(ctx, &accounts, client.MatchingLabels{"app.kubernetes.io/part-of": "argocd", "app.kubernetes.io/component": "server"})
	for _, account := range accounts.Items {
		if user := serviceAccount(account.Namespace, account.Name); !current.Identities.ArgoCDServer.Match(user) {
			names = append(names, user.Name)
		}
	}
	return names, err
}

func addressOf(config admissionv1.WebhookClientConfig) string {
	switch {
	case config.URL != nil:
		return *config.URL
	case config.Service != nil && config.Service.Path != nil:
		return *config.Service.Path
	}
	return ""
}
