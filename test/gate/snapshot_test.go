package gate

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/test/harness"
)

// withoutCluster runs the gate with no credentials.
func withoutCluster(t *testing.T, stdin string, args ...string) harness.Result {
	t.Helper()
	cmd, err := env.Command(t.Context(), "glassgate-compat", args...)
	harness.Must(t, err)
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(stdin)
	return harness.Run(t, cmd)
}

func unpack(t *testing.T, path string) string {
	packed, err := os.ReadFile(path)
	harness.Must(t, err)
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	harness.Must(t, err)
	content, err := io.ReadAll(zip)
	harness.Must(t, err)
	return string(content)
}

func TestASnapshotHoldsNoSecret(t *testing.T) {
	s := newSandbox(t)
	const free = "manifest: {type: object, x-kubernetes-preserve-unknown-fields: true}, password: {type: string}"
	embedding := widget("v1", "a", "manifest: {apiVersion: v1, kind: Secret, stringData: {a: hunter2-embedded}}")
	sealed := swap(sealedSecret, "a: one", "a: hunter2-sealed")
	s.do(false, widgets(version("v1*", free)), embedding, widget("v1", "b", "password: hunter2-named"), "---\n"+sealed,
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: b, labels: {a: hunter2-plain}}, stringData: {a: hunter2-plain}}")
	config := filepath.Join(t.TempDir(), "config.yaml")
	harness.Must(t, os.WriteFile(config, []byte("sensitiveFields: [{kinds: [Widget], fields: [spec.password]}]"), 0o600))
	path := s.snapshot(env.Identity, "--config", config)
	content := unpack(t, path)
	if strings.Contains(content, "hunter2") || strings.Contains(content, base64.StdEncoding.EncodeToString([]byte("hunter"))) {
		t.Error("a Secret's value is in the snapshot")
	}
	if !strings.HasPrefix(content, `{"format":"glassgate.dev/snapshot/v1"`) || !strings.Contains(content, s.group+"/v1") {
		t.Errorf("the snapshot begins %.200s", content)
	}

	t.Log("What is hidden gives a warning, and no false block.")
	s.expect(s.check(env.Identity, sealed, "--snapshot", path), "", "not-provable", "no values to compare")
	s.expect(s.check(env.Identity, swap(sealed, "immutable", "type: example.com/x, immutable"), "--snapshot", path), "immutable-field", "not-provable")
	s.expect(s.check(env.Identity, embedding, "--snapshot", path), "", "not-provable", "lacks its sensitive values")
	tighter := widgets(version("v1*", swap(free, "type: string", "type: string, pattern: hunter")))
	s.expect(s.check(env.Identity, tighter, "--snapshot", path), "", "not-provable schema-tightened", "hides sensitive values of 2 live objects")
}

func TestWhatASnapshotLacksIsAWarning(t *testing.T) {
	s := newSandbox(t)
	s.do(false, widgets(version("v1*", both)), widget("v1", "a", "timeout: 1s"))
	path := filepath.Join(t.TempDir(), "snapshot")
	onlyCRDs := userWith(t, `[{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list]}]`)
	onlyCRDs.Run(t, "glassgate-compat", "snapshot", "--out", path).OK("may not list", "widgets."+s.group)
	for manifest, lacks := range map[string]string{
		widgets(version("v1*", size)): "widgets.GROUP", widget("v1", "a", "size: 1"): "widgets.GROUP", deployment: "deployments.apps", sealedSecret: "secrets",
	} {
		s.expect(s.check(env.Identity, manifest, "--snapshot", path), "", "not-provable", "the snapshot lacks "+lacks)
	}

	t.Log("A snapshot that fails leaves the earlier one.")
	nothing := userWith(t, `[{apiGroups: [""], resources: [events], verbs: [get]}]`)
	nothing.Run(t, "glassgate-compat", "snapshot", "--out", path).Exits(2, "customresourcedefinitions")
	withoutCluster(t, service, "check", "--snapshot", path, "-f", "-").OK("The facts are from a snapshot that is", "s old, taken at 20")
}

func TestADamagedSnapshotGivesNoVerdict(t *testing.T) {
	s := newSandbox(t)
	whole, err := os.ReadFile(s.snapshot(env.Identity))
	harness.Must(t, err)
	pack := func(text string) []byte {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, _ = io.WriteString(zip, text) // Close tells.
		harness.Must(t, zip.Close())
		return packed.Bytes()
	}
	try := func(content []byte, says string) {
		t.Helper()
		path := filepath.Join(t.TempDir(), "snapshot")
		harness.Must(t, os.WriteFile(path, content, 0o600))
		withoutCluster(t, service, "check", "--snapshot", path, "-f", "-").Exits(2, "the snapshot "+path, says)
	}
	try(nil, "is empty")
	try([]byte("apiVersion: v1\nkind: List\n"), "is not a file that `glassgate-compat snapshot` wrote")
	try(pack("{}\n"), "is not a file that `glassgate-compat snapshot` wrote")
	try(pack(`{"format": "glassgate.dev/snapshot/v2"}`), "upgrade it")
	try(pack(strings.Repeat(" ", 33<<20)), "more than 32 MiB")
	try(append(bytes.Clone(whole), whole...), "more follows its end")
	try(whole[:bytes.LastIndex(whole, []byte("\x1f\x8b\x08"))], "is truncated")
	random := rand.New(rand.NewPCG(1, 1))
	for range 5 {
		try(whole[:1+random.IntN(len(whole)-1)], "is truncated")
	}
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-20] ^= 0x10
	try(flipped, "")
}

// The table of kinds with no namespace is all that an offline check knows of that.
func TestTheScopeOfEachBuiltInKind(t *testing.T) {
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(env.Config).ServerPreferredResources()
	harness.Must(t, err)
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if kind.IsBuiltIn(version.Group) && kind.IsNamespaced(resource.Kind) != resource.Namespaced {
				t.Errorf("%s has namespaces: %t", resource.Kind, resource.Namespaced)
			}
		}
	}
}
