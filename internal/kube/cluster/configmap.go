package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ConfigMaps returns a function that reads the data of one. A ConfigMap that does not exist has none.
func ConfigMaps(reader client.Reader) func(ctx context.Context, namespace, name string) (map[string]string, error) {
	return func(ctx context.Context, namespace, name string) (map[string]string, error) {
		var found corev1.ConfigMap
		if err := client.IgnoreNotFound(reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &found)); err != nil {
			return nil, fmt.Errorf("reading the ConfigMap %s/%s: %w", namespace, name, err)
		}
		return found.Data, nil
	}
}
