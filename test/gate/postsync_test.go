package gate

import (
	"testing"

	"github.com/glassgate/glassgate/test/harness"
)

func (s *sandbox) postsync(as *harness.Identity, manifests string, args ...string) harness.Result {
	s.Helper()
	return as.RunWithInput(s, s.fill(manifests), "glassgate-compat", append([]string{"postsync", "-f", "-"}, args...)...)
}

func TestPostsync(t *testing.T) {
	s := newSandbox(t)
	webhook, config := startConverter(t)
	crd := widgets(version("v1*", both), version("v2", size+", deadline: {type: string}")) + config
	s.postsync(env.Identity, crd, "--wait=0s").Exits(1, "crd-not-established", "not in the cluster")

	s.do(true, crd, widget("v1", "a", "timeout: 1s"))
	s.postsync(env.Identity, crd+widget("v1", "a", "timeout: 1s")).OK("1 CRD", "no findings")
	s.postsync(env.Identity, widgets(version("v1", both), version("v2*", both)), "--wait=0s").Exits(1, "storage-version-mismatch", "stored at v1")
	s.postsync(env.Identity, widgets(version("v1*", both), version("v3", both)), "--wait=0s").Exits(1, "version-unreadable", "at v3")

	crdsOnly := userWith(t, "[{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}]")
	s.postsync(crdsOnly, crd).OK("not-provable", "Grant this rule")
	s.postsync(env.User(t, "nobody", ""), crd).Exits(2, "customresourcedefinitions")

	webhook.failing.Store(true)
	s.postsync(env.Identity, crd, "--wait=0s").Exits(1, "version-unreadable", "at v2", "Mend the conversion webhook")
	s.postsync(env.Identity, crd, "--wait=0s", "--mode=warn").OK("WARN version-unreadable")
}

func TestPostsyncOfACRDWhoseNamesAreTaken(t *testing.T) {
	s := newSandbox(t)
	crd := widgets(version("v1*", both))
	s.do(true, crd)
	rival := swap(crd, "widgets", "rivals")
	s.tryApply(rival, true).OK()
	s.postsync(env.Identity, rival, "--wait=2s").Exits(1, "crd-not-established")
}
