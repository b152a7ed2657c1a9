package harness

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var barrier struct {
	sync.Mutex
	count int
}

// AwaitCRDs returns once the named CRDs are established, and every earlier
// change to a CRD is in effect. Nothing shows when a new schema is, but the API
// server takes such changes in order: so this changes a CRD of its own, and
// waits for discovery to show that, and then the handler of custom resources,
// which can be seconds behind while it compiles a large schema.
func (e *Env) AwaitCRDs(ctx context.Context, names ...string) error {
	for _, name := range names {
		err := Poll(ctx, func(ctx context.Context) error {
			var crd apiextensionsv1.CustomResourceDefinition
			err := e.Client.Get(ctx, client.ObjectKey{Name: name}, &crd)
			if err == nil && !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
				return fmt.Errorf("%s is not established", name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	barrier.Lock()
	defer barrier.Unlock()
	barrier.count++
	mark := fmt.Sprintf("mark%d", barrier.count)
	if err := e.moveBarrier(ctx, mark, "before-"+mark); err != nil {
		return err
	}
	// The handler has the barrier in its cache now, so it must take this change in its turn.
	return e.moveBarrier(ctx, mark, mark)
}

// moveBarrier waits until discovery has a short name, and the handler a default value.
func (e *Env) moveBarrier(ctx context.Context, shortName, value string) error {
	err := e.ApplyYAML(ctx, "", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: barriers.barrier.example.com}
spec:
  group: barrier.example.com
  scope: Cluster
  names: {plural: barriers, kind: Barrier, shortNames: [`+shortName+`]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {mark: {type: string, default: `+value+`}}}}}]`)
	if err != nil {
		return err
	}
	served := discovery.NewDiscoveryClientForConfigOrDie(e.Config)
	return Poll(ctx, func(ctx context.Context) error {
		_, lists, err := served.ServerGroupsAndResourcesWithContext(ctx)
		if !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return len(list.APIResources) == 1 && slices.Contains(list.APIResources[0].ShortNames, shortName)
		}) {
			return fmt.Errorf("discovery lacks %s (error: %w)", shortName, err)
		}
		created, err := served.RESTClient().Post().AbsPath("/apis/barrier.example.com/v1/barriers").Param("dryRun", metav1.DryRunAll).
			SetHeader("Content-Type", "application/json").
			Body([]byte(`{"apiVersion": "barrier.example.com/v1", "kind": "Barrier", "metadata": {"name": "probe"}}`)).DoRaw(ctx)
		if err == nil && !bytes.Contains(created, []byte(`"`+value+`"`)) {
			return fmt.Errorf("a new barrier lacks the default %s", value)
		}
		return err
	})
}
