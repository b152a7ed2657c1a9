package drift

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/apply"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
)

// kubeletPatience keeps a dead node from holding up the rest.
const kubeletPatience = 5 * time.Second

// node is what is compared of a Node.
type node struct {
	name string
	// profile has the sections of a Pool. It lacks "kubelet" if that could not be read.
	profile map[string]any
	owners  apply.Owners
	// unread is why it could not.
	unread error
}

// NodePools compares the nodes that share a value of a label: with the
// baseline, where that declares something, and otherwise with each other.
func (c *Cluster) NodePools(ctx context.Context, label string, baseline Baseline) ([]Object, error) {
	pools := map[string][]*node{}
	var all []*node
	list := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.typed.CoreV1().Nodes().List(ctx, options)
	})
	err := list.EachListItem(ctx, metav1.ListOptions{LabelSelector: label}, func(item runtime.Object) error {
		live := item.(*corev1.Node)
		n := &node{name: live.Name, profile: profileOf(live), owners: apply.OwnersOf(live.ManagedFields)}
		pools[live.Labels[label]], all = append(pools[live.Labels[label]], n), append(all, n)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no node has the label %s", label)
	}
	c.readKubelets(ctx, all)
	for name := range baseline.Pools {
		pools[name] = slices.Clip(pools[name])
	}
	var objects []Object
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		objects = append(objects, comparePool(name, pools[name], baseline.Pools[name])...)
	}
	return objects, nil
}

func profileOf(live *corev1.Node) map[string]any {
	info := live.Status.NodeInfo
	pool := Pool{Labels: live.Labels, Taints: live.Spec.Taints, Versions: Versions{
		Kubelet: info.KubeletVersion, ContainerRuntime: info.ContainerRuntimeVersion, Kernel: info.KernelVersion, OSImage: info.OSImage,
	}}
	if pods, ok := live.Status.Capacity[corev1.ResourcePods]; ok {
		pool.MaxPods = new(pods.Value())
	}
	return pool.profile()
}

func (c *Cluster) readKubelets(ctx context.Context, nodes []*node) {
	var group errgroup.Group
	group.SetLimit(4 * readers)
	for _, n := range nodes {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, kubeletPatience)
			defer cancel()
			var reply map[string]any
			n.unread = c.getJSON(ctx, &reply, "api/v1/nodes", n.name, "proxy/configz")
			if config, ok := reply["kubeletconfig"].(map[string]any); ok {
				n.profile[kubeletSection] = config
			} else if n.unread == nil {
				n.unread = errors.New("the reply has no kubeletconfig")
			}
			return nil
		})
	}
	_ = group.Wait()
}

// comparePool returns the pool itself, and then its nodes.
func comparePool(name string, nodes []*node, declared Pool) []Object {
	pool := Object{ObjectReference: v1alpha1.ObjectReference{Kind: "Pool", Name: name}, Pool: name, PoolSize: len(nodes), Debt: debtNone}
	if len(nodes) == 0 {
		pool.Skipped = []string{"the baseline declares this pool, but it has no nodes"}
	}
	if unread := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.unread == nil }); len(unread) > 0 {
		text := fmt.Sprintf("the kubelet's configuration on %d of %d nodes, such as %s: %v", len(unread), len(nodes), unread[0].name, unread[0].unread)
		if len(declared.Kubelet) > 0 {
			pool.Unknown = []string{text}
		} else {
			pool.Skipped = []string{text}
		}
	}
	expected, splits := expect(nodes, declared)
	pool.Differences = splits
	objects := []Object{pool}
	for _, n := range nodes {
		objects = append(objects, Object{
			ObjectReference: v1alpha1.ObjectReference{Version: "v1", Kind: "Node", Name: n.name},
			Pool:            name, Debt: debtNone, Differences: n.compare(expected, splits),
		})
	}
	return objects
}

func (n *node) compare(expected map[string]any, splits []Difference) []Difference {
	if n.unread != nil {
		expected = maps.Clone(expected)
		delete(expected, kubeletSection)
	}
	schemaless := kind.Of(schema.GroupVersionKind{})
	var differences []Difference
	for _, found := range apply.Compare(schemaless, expected, n.profile) {
		d, names := differenceOf(schemaless, found), found.At.Names()
		isSplit := slices.ContainsFunc(splits, func(split Difference) bool { return slices.Equal(names, split.at.Names()) })
		// A vote gives an empty map where most nodes have no entries.
		if isSplit || d.Change == Missing && field.Equal(d.Git, map[string]any{}) {
			continue
		}
		if names[0] == "labels" {
			d.Manager = writerOf(n.owners, nil, Difference{Change: d.Change, at: append(apply.Fields("metadata"), d.at...)})
		}
		differences = append(differences, d)
	}
	return differences
}
