package doctor

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/controller/settle"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
)

const listTimeout = 30 * time.Second

// argoCD is Argo CD as the controller's token shows it.
type argoCD struct {
	// api is nil if Argo CD is not configured, or could not be asked.
	api *argocd.Client
	// applications are those that deploy to this cluster.
	applications []argocd.Application
}

const renewToken = "Make a token with `argocd account generate-token`, and put it under the key token of the Secret %s (docs/install.md)."

// checkToken uses the controller's token as the controller does.
func (d *Doctor) checkToken(ctx context.Context) ([]Finding, error) {
	var controller appsv1.Deployment
	if err := d.get(ctx, controllerName, &controller); err != nil {
		return missing(err, "The Deployment "+controllerName)
	}
	address, name := argument(&controller, "--argocd-url"), mounted(&controller, "argocd-token")
	if address == "" {
		return only(found(Note, "Not connected: Git settles no debt under Argo CD, and none of its Applications is checked here.").
			fix("If you run Argo CD, set argocd.url and argocd.tokenSecret (docs/install.md)."))
	}
	var secret corev1.Secret
	if err := d.get(ctx, name, &secret); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	token := strings.TrimSpace(string(secret.Data["token"]))
	end := expiry(token)
	switch {
	case token == "":
		return only(found(Broken, "There is no token in the Secret %s.", name).fix(renewToken, name))
	case !end.IsZero() && end.Before(d.Now()):
		return only(found(Broken, "The token expired at %s.", day(end)).fix(renewToken, name))
	}
	config := argocd.Config{URL: address, Token: token, ServerName: argument(&controller, "--argocd-server-name")}
	if d.ArgoCDURL != "" {
		config.URL, config.ServerName = d.ArgoCDURL, ""
	}
	api, err := d.connect(ctx, config, mounted(&controller, "argocd-ca"))
	if err != nil {
		return nil, err
	}
	findings := []Finding{d.listApplications(ctx, api, name, strings.Split(argument(&controller, "--argocd-cluster"), ","))}
	if !end.IsZero() && end.Sub(d.Now()) < expiresSoon {
		findings = append(findings, found(Note, "The token expires soon, at %s.", day(end)).fix(renewToken, name))
	}
	problems, err := d.unreachableForController(ctx)
	return append(findings, problems...), err
}

// unreachableForController has the controller's own word, since its network and its CAs are not this machine's.
func (d *Doctor) unreachableForController(ctx context.Context) ([]Finding, error) {
	var debts v1alpha1.DebtList
	if err := d.Client.List(ctx, &debts); err != nil {
		return nil, err
	}
	for _, debt := range debts.Items {
		inGit := meta.FindStatusCondition(debt.Status.Conditions, v1alpha1.ConditionInGit)
		if inGit != nil && inGit.Reason == settle.ReasonUnreachable && debt.Status.Phase != v1alpha1.DebtSettled {
			return only(found(Broken, "The controller cannot compare %s in %s with Git: %s", debt.Spec.Object, debt.Namespace, inGit.Message).
				fix("Check argocd.url, argocd.caConfigMap, the token's rights, and that Argo CD can render the Application."))
		}
	}
	return nil, nil
}

func (d *Doctor) listApplications(ctx context.Context, api *argocd.Client, secret string, clusters []string) Finding {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	all, err := api.List(ctx)
	if answer, ok := errors.AsType[*argocd.Error](err); ok && answer.Code == http.StatusUnauthorized {
		return found(Broken, "%v", answer).fix(renewToken, secret)
	}
	if err != nil {
		return found(Unknown, "%v", err).fix("If the controller reaches Argo CD and this machine does not, give an address that works from here: --argocd-url URL")
	}
	if len(all) == 0 {
		return found(Note, "The token is accepted, and sees no Application.").
			fix("If there are some, allow its account `applications, get` in argocd-rbac-cm (docs/install.md).")
	}
	var elsewhere []string
	for _, application := range all {
		if destination := cmp.Or(application.Spec.Destination.Server, application.Spec.Destination.Name); application.Spec.Destination.Is(clusters...) {
			d.argo.applications = append(d.argo.applications, application)
		} else if !slices.Contains(elsewhere, destination) {
			elsewhere = append(elsewhere, destination)
		}
	}
	if len(d.argo.applications) == 0 {
		return found(Broken, "No Application deploys to %s, which glassgate takes this cluster to be. They deploy to %s.", some(clusters), some(elsewhere)).
			fix("Set argocd.cluster to this cluster's server URL and name in Argo CD, with a comma between.")
	}
	d.argo.api = api
	return found(OK, "The token is accepted. Applications that deploy to this cluster: %d of %d.", len(d.argo.applications), len(all))
}

// connect reaches a Service through the API server, because its name means nothing outside the cluster.
func (d *Doctor) connect(ctx context.Context, config argocd.Config, caConfigMap string) (*argocd.Client, error) {
	if path, inCluster := proxyPath(config.URL); inCluster {
		server, _, err := rest.DefaultServerUrlFor(d.Config)
		if err != nil {
			return nil, err
		}
		transport, err := rest.TransportFor(d.Config)
		if err != nil {
			return nil, err
		}
		api, err := argocd.New(argocd.Config{URL: server.JoinPath(path).String(), Token: config.Token})
		if err != nil {
			return nil, err
		}
		return api.ThroughKubernetes(transport), nil
	}
	if caConfigMap != "" {
		var ca corev1.ConfigMap
		if err := d.get(ctx, caConfigMap, &ca); err != nil {
			return nil, fmt.Errorf("reading the CA of Argo CD: %w", err)
		}
		file, err := os.CreateTemp("", "argocd-ca-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.WriteString(ca.Data["ca.crt"])
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		config.CAFile = file.Name()
	}
	return argocd.New(config)
}

// proxyPath is the API server's path to an address of the form NAME.NAMESPACE.svc.
func proxyPath(address string) (string, bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", false
	}
	labels := strings.Split(parsed.Hostname(), ".")
	if len(labels) < 3 || labels[2] != "svc" {
		return "", false
	}
	port := cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
	return fmt.Sprintf("/api/v1/namespaces/%s/services/%s:%s:%s/proxy%s", labels[1], parsed.Scheme, labels[0], port, parsed.Path), true
}

// expiry reads when a token ends. It is zero for one that never does, or that is no JWT.
func expiry(token string) time.Time {
	var claims struct{ Exp int64 }
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp == 0 {
		return time.Time{}
	}
	return time.Unix(claims.Exp, 0)
}
