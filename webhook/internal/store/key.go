package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
)

const (
	keySecret   = "glassgate-digest-key"
	keyEntry    = "key"
	keyInterval = 10 * time.Second
)

// Key is what the digests of Secrets' values are keyed with. The replicas share
// it through a Secret of glassgate's own, which the first of them fills in.
type Key struct {
	client    client.Client
	namespace string
	key       atomic.Pointer[[]byte]
}

// NewKey returns a Key that is empty until it is loaded.
func NewKey(c client.Client, namespace string) *Key {
	k := &Key{client: c, namespace: namespace}
	k.key.Store(new([]byte))
	return k
}

// Sealer seals an object's values. A generated Secret's digests hold for its next hash too.
func (k *Key) Sealer(redactor field.Redactor, object v1alpha1.ObjectReference) field.Sealer {
	object, _ = gitops.Unhashed(object)
	return field.Sealer{Redactor: redactor, Key: *k.key.Load(), Object: object.ID()}
}

// Run repeats Load until the context ends.
func (k *Key) Run(ctx context.Context, failed func(error)) {
	for pause(ctx, keyInterval) {
		if err := k.Load(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
}

// Load reads the key. If the Secret has none, it gets the one that this replica
// has, so that open changes stay comparable after a sync has emptied it.
func (k *Key) Load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	var secret corev1.Secret
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		secret = corev1.Secret{}
		if err := k.client.Get(ctx, client.ObjectKey{Namespace: k.namespace, Name: keySecret}, &secret); err != nil || len(secret.Data[keyEntry]) > 0 {
			return err
		}
		key := *k.key.Load()
		if len(key) == 0 {
			key = []byte(rand.Text())
		}
		secret.Data = map[string][]byte{keyEntry: key}
		return k.client.Update(ctx, &secret)
	})
	if err != nil {
		return fmt.Errorf("loading the Secret %s: %w", keySecret, err)
	}
	k.key.Store(new(secret.Data[keyEntry]))
	return nil
}
