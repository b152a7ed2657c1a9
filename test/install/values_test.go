package install

import (
	"strings"
	"testing"
)

func TestChartRefusesBadValues(t *testing.T) {
	for values, want := range map[string]string{
		`failclosed: true`:                                                        "failclosed",
		`webhook: {replica: 3}`:                                                   "replica",
		`webhook: {resources: {request: {cpu: 1}}}`:                               "request",
		`webhook: {port: 443}`:                                                    "port",
		`identities: {gitops: {users: [a]}}`:                                      "gitops",
		`identities: {gitOps: {users: a}}`:                                        "users",
		`exemptions: [{user: [a]}]`:                                               "user",
		`writeBack: {repositories: [{secret: git}]}`:                              "url",
		`debts: {deadline: 2d}`:                                                   "deadline",
		`debts: {deadline: null}`:                                                 "deadline",
		`notifications: {format: teams}`:                                          "format",
		`callers: {networkPolicy: {enabled: true}}`:                               "needs callers.networkPolicy.from",
		`callers: {clientCertificate: {name: a}}`:                                 "needs callers.clientCertificate.caConfigMap",
		`sensitiveFields: [{kinds: [A]}]`:                                         "fields",
		`emergency: {duration: 5h}`:                                               "to emergency.maxDuration",
		`emergency: {maxDuration: 25h}`:                                           "at most 24h",
		`argocd: {guardApplications: true}`:                                       "guardApplications",
		`hooks: {enabled: true, namespace: glassgate-system}`:                     "must not be glassgate's own",
		`hooks: {apiGroups: ["*"]}`:                                               "apiGroups",
		`guard: {enabled: true, hostNetwork: true}`:                               "the kubelet has 10250",
		`guardedResources: [{apiGroups: [apps], resources: [deployments/scale]}]`: "subresources are covered",
		`failClosed: "false"`:                                                     "failClosed",
		`tls: {existingSecret: mine}`:                                             "needs tls.caBundle",
		`tls: {existingSecret: mine, caBundle: tls.crt}`:                          "is not a certificate",
		`tls: {existingSecret: mine, caBundle: "-----BEGIN CERTIFICATE----- PRIVATE KEY"}`: "private key",
		`argocd: {url: "https://argocd.test"}`:                                             "needs argocd.tokenSecret",
		`webhook: {hostNetwork: true}`:                                                     "the kubelet has 10250",
	} {
		if _, err := tryRender(t, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
	render(t, `{global: {any: thing}, enabled: true, webhook: {hostNetwork: true, port: 9443, resources: {limits: null}}}`)
}
