// Package survey runs every live object of a CRD through the CRD that is to
// replace it, and sums up what would happen, in memory that does not grow with
// the number of objects.
package survey

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/kind"
	"github.com/glassgate/glassgate/policies"
)

const (
	batchBytes = 128 << 10
	// queuedBatches lets the API server prepare a page while the last is examined.
	queuedBatches = 32
	// maxWorkers keeps up with one list, and bounds memory on a large machine.
	maxWorkers = 4
)

var hiddenValue = []byte(field.Redacted)

// Lister streams the objects of a resource as JSON.
type Lister interface {
	List(ctx context.Context, resource schema.GroupVersionResource, visit func(object []byte)) error
}

// Manifest is an object that the same sync applies.
type Manifest struct {
	Object *unstructured.Unstructured
	Apply  policies.Apply
	// MeetsNext is set if it is applied after the CRD.
	MeetsNext bool
}

// Upgrade is one CRD's change, and what else the sync does to its objects.
// Objects are named as namespace/name, or name.
type Upgrade struct {
	Live, Next *crd.Definition
	Applied    map[string]Manifest
	Pruned     map[string]bool
	// Redacted is set if the objects may have values that are hidden.
	Redacted bool
	// Progress, if set, is told how many objects have been read.
	Progress func(count int)
}

// Name is how an Upgrade and its results name an object.
func Name(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

type survey struct {
	Upgrade
	// base is the version of the first list, which sees every object.
	base string
	// hidden holds the stored versions with fields that base cannot show.
	hidden map[string]bool
	// kinds has the new CRD at each version that a manifest names.
	kinds map[string]*kind.Kind
	// strictLive and strictNext have each version as server-side apply reads it.
	strictLive, strictNext map[string]*kind.Kind
	// mergesAnew is set if a list or a map gets another type, and unserves if a served version goes.
	mergesAnew, unserves bool

	mu     sync.Mutex
	totals totals
	later  map[string]bool // versions that need a list of their own
}

// Run examines the objects. With an error it returns what it found until then.
func Run(ctx context.Context, lister Lister, upgrade Upgrade) (policies.Objects, error) {
	s := &survey{Upgrade: upgrade, base: upgrade.Live.Preferred(), hidden: map[string]bool{}, later: map[string]bool{}}
	for _, version := range s.Live.Status.StoredVersions {
		if s.Live.Serves(version) && version != s.base {
			changes := crd.Diff(s.Live.Version(version), s.Live.Version(s.base))
			s.hidden[version] = slices.ContainsFunc(changes, func(c crd.Change) bool { return c.Type == crd.Removed && !crd.InStatus(c.Field) })
		}
	}
	s.strictLive, s.strictNext = kind.Strict(s.Live), kind.Strict(s.Next)
	for _, version := range s.Live.Served() {
		if !s.Next.Serves(version) {
			s.unserves = true
		} else if slices.ContainsFunc(crd.Diff(s.Live.Version(version), s.Next.Version(version)), func(c crd.Change) bool { return c.Type == crd.ListType }) {
			s.mergesAnew = true
		}
	}
	s.kinds = map[string]*kind.Kind{}
	for _, manifest := range s.Applied {
		gvk := manifest.Object.GroupVersionKind()
		s.kinds[gvk.Version] = kind.Of(gvk)
		if compiled, err := s.Next.Schema(gvk.Version); err == nil {
			s.kinds[gvk.Version] = kind.FromSchema(gvk, compiled)
		}
	}
	if s.losesWebhook() {
		for _, version := range s.Live.Status.StoredVersions {
			if s.Live.Serves(version) && s.Next.Version(version) != nil && version != s.base {
				s.later[version] = true
			}
		}
	}
	err := s.list(ctx, lister, s.base)
	for _, version := range slices.Sorted(maps.Keys(s.later)) {
		if err == nil {
			err = s.list(ctx, lister, version)
		}
	}
	return s.totals.objects(), err
}

func (s *survey) list(ctx context.Context, lister Lister, version string) error {
	workers, workCtx := errgroup.WithContext(ctx)
	batches := make(chan [][]byte, queuedBatches)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() error { return s.work(workCtx, version, batches) })
	}
	var batch [][]byte
	var size, count int
	flush := func() {
		select {
		case batches <- batch:
		case <-workCtx.Done():
		}
		if batch, size = nil, 0; s.Progress != nil {
			s.Progress(count)
		}
	}
	listErr := lister.List(workCtx, s.Live.Resource(version), func(object []byte) {
		batch, size, count = append(batch, object), size+len(object), count+1
		if size >= batchBytes {
			flush()
		}
	})
	flush()
	close(batches)
	if err := workers.Wait(); err != nil {
		return err
	}
	if listErr != nil {
		return listErr
	}
	return ctx.Err()
}

func (s *survey) work(ctx context.Context, version string, batches <-chan [][]byte) error {
	var d decoder
	for batch := range batches {
		for _, raw := range batch {
			object, err := d.read(raw)
			if err != nil {
				return fmt.Errorf("reading an object of %s: %w", s.Live.Name, err)
			}
			result, err := s.examine(ctx, object, version)
			if s.Redacted && bytes.Contains(raw, hiddenValue) {
				result.hidden, result.invalid, result.alreadyInvalid, result.unmergeable = result.counted, nil, nil, nil
			}
			// A rule that was interrupted reports a fault that is not there.
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				return fmt.Errorf("examining %s: %w", s.Live.Name, err)
			}
			s.mu.Lock()
			if s.totals.add(object.name, result); result.later != "" {
				s.later[result.later] = true
			}
			s.mu.Unlock()
		}
	}
	return nil
}

// Count counts the objects of a CRD, apart from the named ones.
func Count(ctx context.Context, lister Lister, live *crd.Definition, except map[string]bool) (int, error) {
	var d decoder
	count := 0
	err := lister.List(ctx, live.Resource(live.Preferred()), func(raw []byte) {
		if object, err := d.read(raw); err != nil || !except[object.name] {
			count++
		}
	})
	return count, err
}
