package webhook

import (
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/webhook/internal/review"
)

const (
	kindsKept = 4
	// kindAge is short, because one sync can change a CRD and then its objects.
	kindAge     = 2 * time.Second
	kindTimeout = time.Second
)

// kinds finds what is known of the kinds that emergencies change. It reads the
// CRD itself: the published schemas lag behind it, and come a whole group at a time.
type kinds struct {
	client client.Reader
	known  *cache.LRUExpireCache
}

func newKinds(c client.Reader) *kinds {
	return &kinds{client: c, known: cache.NewLRUExpireCache(kindsKept)}
}

// of gives a kind with no schema where there is no CRD, as for an aggregated API, or it cannot be read in time.
func (k *kinds) of(ctx context.Context, request *review.Request, gvk schema.GroupVersionKind) *kind.Kind {
	if kind.IsBuiltIn(gvk.Group) {
		return kind.Of(gvk)
	}
	if known, found := k.known.Get(gvk); found {
		return known.(*kind.Kind)
	}
	ctx, cancel := context.WithTimeout(ctx, kindTimeout)
	defer cancel()
	var crd apiextensionsv1.CustomResourceDefinition
	if k.client.Get(ctx, client.ObjectKey{Name: request.Resource.Resource + "." + request.Resource.Group}, &crd) != nil {
		return kind.Of(gvk)
	}
	defined, err := kind.FromCRD(&crd, gvk.Version)
	if err != nil {
		return kind.Of(gvk)
	}
	k.known.Add(gvk, defined, kindAge)
	return defined
}
