// Package doctor checks each link of an installation, and says how to mend one
// that is broken. It stores nothing: its only writes are dry runs and reviews.
package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
)

// Status is how a check came out.
type Status string

// The statuses.
const (
	OK Status = "ok"
	// Note is for what works, or is not in use, and is worth knowing.
	Note Status = "note"
	// Unknown is for what could not be checked.
	Unknown Status = "UNKNOWN"
	Broken  Status = "BROKEN"
)

// Finding is one result of a check. Its text may come from the cluster.
type Finding struct {
	Check        string
	Status       Status
	Message, Fix string
}

// Doctor checks one installation, once.
type Doctor struct {
	Config *rest.Config
	// Client knows the built-in kinds and glassgate's.
	Client client.Client
	// Namespace is where glassgate is installed.
	Namespace string
	// Caller is who the API server takes the client for.
	Caller v1alpha1.Person
	// Now is the API server's time.
	Now func() time.Time
	// Kubectl starts each suggested command, and aims it at this cluster.
	Kubectl string

	// ArgoCDURL, if set, is used in place of the controller's address for Argo CD.
	ArgoCDURL string
	// GitOpsUsers are user names that the caller knows to deploy from Git.
	GitOpsUsers []string
	// Unguarded are namespaces that are meant to be without glassgate.
	Unguarded []string

	// argo is what the check of the token learned, for the checks after it.
	argo argoCD
}

// The chart's names.
const (
	configurationName = "glassgate"
	webhookName       = "glassgate-webhook"
	controllerName    = "glassgate-controller"
)

// checkTimeout keeps one link that hangs from hiding the others.
const checkTimeout = 2 * time.Minute

// Run reports each finding as it is made.
func (d *Doctor) Run(ctx context.Context, report func(Finding)) {
	if absent, is := d.notInstalled(ctx); is {
		absent.Check = "installation"
		report(absent)
		return
	}
	for _, check := range []struct {
		name string
		run  func(context.Context) ([]Finding, error)
	}{
		{"installation", d.checkInstallation},
		{"certificate", d.checkCertificate},
		{"namespaces", d.checkNamespaces},
		{"webhook", d.checkWebhook},
		{"callers", d.checkCallers},
		{"controller", d.checkController},
		{"rbac", d.checkRBAC},
		{"argocd", d.checkToken},
		{"destinations", d.checkDestinations},
		{"hooks", d.checkHooks},
		{"applications", d.checkApplicationGuard},
		{"flux", d.checkFlux},
		{"identities", d.checkIdentities},
		{"session", d.checkSession},
	} {
		limited, cancel := context.WithTimeout(ctx, checkTimeout)
		findings, err := check.run(limited)
		cancel()
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			findings = append(findings, couldNotCheck(err))
		}
		for _, finding := range findings {
			finding.Check = check.name
			report(finding)
		}
	}
}

func (d *Doctor) get(ctx context.Context, name string, object client.Object) error {
	return d.Client.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: name}, object)
}

// command is a kubectl command to paste.
func (d *Doctor) command(args ...string) string {
	words := []string{d.Kubectl}
	for _, arg := range args {
		words = append(words, text.Quote(arg))
	}
	return strings.Join(words, " ")
}

// commandHere is a kubectl command in glassgate's namespace.
func (d *Doctor) commandHere(args ...string) string {
	return d.command(append([]string{"-n", d.Namespace}, args...)...)
}

// some names the first few of a long list.
func some(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func day(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
