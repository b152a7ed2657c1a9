package harness

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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
// waits for discovery to show that.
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
	err := e.ApplyYAML(ctx, "", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: barriers.barrier.example.com}
spec:
  group: barrier.example.com
  scope: Cluster
  names: {plural: barriers, kind: Barrier, shortNames: [`+mark+`]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	if err != nil {
		return err
	}
	served := discovery.NewDiscoveryClientForConfigOrDie(e.Config)
	return Poll(ctx, func(ctx context.Context) error {
		_, lists, err := served.ServerGroupsAndResourcesWithContext(ctx)
		for _, list := range lists {
			if len(list.APIResources) == 1 && slices.Contains(list.APIResources[0].ShortNames, mark) {
				return nil
			}
		}
		return fmt.Errorf("discovery lacks %s (error: %w)", mark, err)
	})
}
