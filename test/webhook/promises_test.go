package webhook

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

// These tests keep cases that the generated ones in test/model do not reach. No controller runs.

// syncModes are the ways in which an engine writes.
var syncModes = map[string][]string{
	"client-side": {"apply"},
	"server-side": {"apply", "--server-side", "--force-conflicts"},
	"replace":     {"replace"},
}

// inEachMode deploys a manifest, opens an emergency, and goes on with a function that syncs.
func inEachMode(t *testing.T, manifest string, story func(s *scene, sync func(manifest string))) {
	t.Parallel()
	for name, args := range syncModes {
		t.Run(name, func(t *testing.T) {
			s := parallelScene(t)
			engine := s.gitOps("argocd-application-controller")
			write := func(manifest string, args ...string) {
				s.t.Helper()
				s.pipe(engine, manifest, append(args, "--field-manager=argocd-controller")...).OK()
			}
			if name == "replace" {
				write(manifest, "create")
			} else {
				write(manifest, args...)
			}
			s.open("INC-1")
			story(s, func(manifest string) { write(manifest, args[:len(args):len(args)]...) })
		})
	}
}

func TestARuleWithNoHostIsHeldBesideACommitToAnother(t *testing.T) {
	rule := func(service string) string {
		return `"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "` + service + `", "port": {"number": 80}}}}]}`
	}
	ingress := func(service string) string {
		return `{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"}, "spec": {"rules": [{"host": "a.example.com", ` + rule(service) + `}]}}`
	}
	inEachMode(t, ingress("old"), func(s *scene, sync func(string)) {
		s.kubectl("patch", "ingress/web", "--type=json", "-p", `[{"op": "add", "path": "/spec/rules/-", "value": {`+rule("fallback")+`}}]`).OK()
		sync(ingress("new"))
		equal(s.t, "the backends", s.get("ingress/web", "{..service.name}"), "new fallback")
	})
}

func TestACertificateAndItsKeyStayTogether(t *testing.T) {
	encode := base64.StdEncoding.EncodeToString
	secret := func(pair harness.KeyPair) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: tls}, data: {tls.crt: %s, tls.key: %s}}", encode(pair.Cert), encode(pair.Key))
	}
	first, renewed, next := env.CA.Serving(), env.CA.Serving(), env.CA.Serving()
	inEachMode(t, "---\n"+secret(first), func(s *scene, sync func(string)) {
		live := func() string { return s.get("secret/tls", `{.data.tls\.crt} {.data.tls\.key}`) }
		s.kubectl("patch", "secret/tls", "-p", fmt.Sprintf(`{"data": {"tls.crt": %q, "tls.key": %q}}`, encode(renewed.Cert), encode(renewed.Key))).OK()
		sync("---\n" + secret(first))
		equal(s.t, "the held pair", live(), encode(renewed.Cert)+" "+encode(renewed.Key))
		sync("---\n" + secret(next))
		equal(s.t, "Git's pair", live(), encode(next.Cert)+" "+encode(next.Key))
	})
}

func TestAFixFollowsAGeneratedConfigMap(t *testing.T) {
	settings := func(hash, level string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings-%s}, data: {mode: normal, level: %s}}", hash, level)
	}
	s := parallelScene(t)
	engine := s.gitOps("kustomize-controller")
	s.sync(engine, settings("2222222222", "info")).OK()
	s.open("INC-1")
	s.kubectl("patch", "configmap/settings-2222222222", "-p", `{"data": {"mode": "safe"}}`).OK()
	previous := "2222222222"
	for _, hash := range []string{"4444444444", "5555555555"} {
		s.sync(engine, settings(hash, "v"+hash)).OK("Kept data.mode")
		s.as(engine, "delete", "configmap/settings-"+previous).OK()
		equal(t, "the data", s.get("configmap/settings-"+hash, "{.data.mode} {.data.level}"), "safe v"+hash)
		previous = hash
	}
}

func TestAFixBesideADuplicatedVariableIsHeldAlone(t *testing.T) {
	s := parallelScene(t)
	engine := s.gitOps("argocd-application-controller")
	twice := strings.Replace(shop, "{name: B, value: b}", "{name: B, value: b}, {name: B, value: again}", 1)
	s.pipe(engine, twice, "replace", "--field-manager=argocd-controller").OK()
	s.open("INC-1")
	s.kubectl("patch", "deployment/checkout", "--type=json", "-p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/env/0/value", "value": "fixed"}]`).OK()
	s.pipe(engine, strings.Replace(twice, "again", "next", 1), "replace", "--field-manager=argocd-controller").OK()
	equal(t, "the variables", s.get("deployment/checkout", templatePath+".env[*].value}"), "fixed b next")
}
