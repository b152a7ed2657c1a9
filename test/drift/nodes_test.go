package drift_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/test/harness"
)

const kubeletConfig = `{"maxPods": 110, "rotateCertificates": true, "readOnlyPort": 0, "authorization": {"mode": "Webhook"}, "imageGCHighThresholdPercent": 85}`

// fleet is Nodes in the real API server, under a label of their own, and a
// front for that server which answers for their kubelets.
type fleet struct {
	t        *testing.T
	label    string
	kubelets map[string]string
}

func newFleet(t *testing.T) *fleet {
	return &fleet{t: t, label: "pool-" + rand.String(6), kubelets: map[string]string{}}
}

// add makes a node, after letting alter change it and its kubelet's configuration.
func (f *fleet) add(pool string, alter func(node *corev1.Node, kubelet *string)) {
	name, kubelet := fmt.Sprint(f.label, "-", len(f.kubelets)), kubeletConfig
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			f.label: pool, "disk": "ssd", corev1.LabelHostname: name, corev1.LabelTopologyZone: fmt.Sprint("zone-", len(f.kubelets)%2),
		}},
		Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "dedicated", Value: pool, Effect: corev1.TaintEffectNoSchedule}}},
		Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v1.34.3"},
			Capacity: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")},
		},
	}
	if alter != nil {
		alter(node, &kubelet)
	}
	f.kubelets[name] = kubelet
	harness.Must(f.t, env.Client.Create(f.t.Context(), node))
}

func (f *fleet) drift(args ...string) *outcome {
	f.t.Helper()
	server, err := url.Parse(env.Config.Host)
	harness.Must(f.t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.Transport, err = rest.TransportFor(env.Config)
	harness.Must(f.t, err)
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/api/v1/nodes/{name}/proxy/configz", func(w http.ResponseWriter, r *http.Request) {
		if config := f.kubelets[r.PathValue("name")]; config != "" {
			fmt.Fprintf(w, `{"kubeletconfig": %s}`, config)
		} else {
			http.Error(w, "forbidden", http.StatusForbidden)
		}
	})
	front := httptest.NewServer(mux)
	defer front.Close()
	return drift(f.t, env.Identity, "", append(args, "--server", front.URL, "--node-pools", f.label, "--tolerance=5%")...)
}

func inKubelet(old, next string) func(*corev1.Node, *string) {
	return func(_ *corev1.Node, kubelet *string) { *kubelet = strings.Replace(*kubelet, old, next, 1) }
}

func withPods(count string) func(*corev1.Node, *string) {
	return func(n *corev1.Node, _ *string) { n.Status.Capacity[corev1.ResourcePods] = resource.MustParse(count) }
}

func TestANodeIsComparedWithItsPoolsMajority(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		alter      func(*corev1.Node, *string)
		code       int
		want, text string
	}{
		"the same":           {nil, 0, "info per-node", "labels"},
		"a missing label":    {func(n *corev1.Node, _ *string) { delete(n.Labels, "disk") }, 1, "block missing", "labels.disk"},
		"another label":      {func(n *corev1.Node, _ *string) { n.Labels["disk"] = "hdd" }, 0, "warn changed", `the pool web has "ssd"`},
		"an extra label":     {func(n *corev1.Node, _ *string) { n.Labels["debug"] = "1" }, 0, "info extra", "labels.debug"},
		"a missing taint":    {func(n *corev1.Node, _ *string) { n.Spec.Taints = nil }, 1, "block missing", "dedicated:NoSchedule"},
		"an older kubelet":   {func(n *corev1.Node, _ *string) { n.Status.NodeInfo.KubeletVersion = "v1.33.4" }, 0, "warn changed", "versions.kubelet"},
		"fewer Pods":         {withPods("58"), 0, "warn changed", "maxPods"},
		"nearly as many":     {withPods("108"), 0, "info within-tolerance", "maxPods"},
		"a kubelet's flag":   {inKubelet("true", "false"), 1, "block boolean", "kubelet.rotateCertificates"},
		"an open kubelet":    {inKubelet("Webhook", "AlwaysAllow"), 1, "block security-setting", "authorization.mode"},
		"a kubelet's number": {inKubelet("85", "87"), 0, "info within-tolerance", "imageGC"},
		"an unread kubelet":  {inKubelet(kubeletConfig, ""), 0, "warn unknown", "1 of 3 nodes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			f.add("web", nil)
			f.add("web", nil)
			f.add("web", test.alter)
			f.add("gpu", withPods("16")) // Pools may differ.
			severity, rule, _ := strings.Cut(test.want, " ")
			if o := f.drift().has(rule, test.text); severity == "info" {
				o.is(0)
			} else {
				o.is(test.code, test.want)
			}
		})
	}
}

func TestATieIsUnknownUntilABaselineDecides(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.add("web", nil)
	f.add("web", withPods("58"))
	f.drift().is(2, "warn unknown").has("unknown", "Pool/web", "maxPods", "no majority")
	f.drift("--baseline", file(t, "pools.yaml", "pools: {web: {maxPods: 58}}")).is(0, "warn changed").has("changed", "Node/"+f.label+"-0")
}

func TestTheBaselineOutranksTheMajority(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.add("web", nil)
	f.add("web", nil)
	page, _, _ := strings.Cut(strings.SplitN(read(t, "../../../docs/reference/drift.md"), "```yaml\n", 2)[1], "```")
	f.drift("--baseline", file(t, "pools.yaml", page)).is(0)
	f.drift("--baseline", file(t, "pools.yaml", "pools: {web: {labels: {team: a}}}")).is(1, "block missing", "block missing")

	f.add("web", inKubelet(kubeletConfig, ""))
	f.drift("--baseline", file(t, "pools.yaml", page)).is(2, "warn unknown")
}
