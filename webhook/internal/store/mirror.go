package store

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// watchFor is short, because a watch that the API server ends on time is the only sign that it works.
	watchFor = 20 * time.Second
	// trustFor is how long a mirror is used without that sign.
	trustFor = 3 * watchFor
	// catchUpWithin is how long a lookup waits for the watch, before it lists the records.
	catchUpWithin = 200 * time.Millisecond
	listTimeout   = time.Minute
	retryInterval = 5 * time.Second
)

var (
	errBehind   = errors.New("the watch is behind")
	errCutShort = errors.New("the watch did not last as long as it should")
)

// content is what a mirror keeps of a resource.
type content interface {
	// list reads all of it. The mirror calls replace under its lock.
	list(ctx context.Context) (replace func(), version string, err error)
	watch(ctx context.Context, options *client.ListOptions) (watch.Interface, error)
	// see takes in one object, under the mirror's lock.
	see(object client.Object, deleted bool)
}

// mirror follows a resource by a watch. Unlike an informer it can tell a caller
// whether it has reached a version, and it starts again when it falls behind.
type mirror struct {
	content content
	now     func() time.Time
	behind  chan struct{}

	// mu guards the content too.
	mu      sync.RWMutex
	version string
	// trueAt is the latest time at which it is known to have missed nothing.
	trueAt time.Time
	// moved is closed when the version changes.
	moved chan struct{}
}

func newMirror(c content, now func() time.Time) *mirror {
	return &mirror{content: c, now: now, behind: make(chan struct{}, 1), moved: make(chan struct{})}
}

// Load reads the resource anew.
func (m *mirror) Load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	started := m.now()
	replace, version, err := m.content.list(ctx)
	if err != nil {
		return err
	}
	m.advance(version, func() {
		replace()
		m.trueAt = started
	})
	select {
	case <-m.behind:
	default:
	}
	return nil
}

// Run follows the resource until the context ends.
func (m *mirror) Run(ctx context.Context, failed func(error)) {
	for ctx.Err() == nil {
		err := m.follow(ctx)
		if err == nil || ctx.Err() != nil {
			continue
		}
		if !errors.Is(err, errBehind) && !apierrors.IsResourceExpired(err) {
			failed(err)
			m.rest(ctx)
		}
		if err := m.Load(ctx); err != nil && ctx.Err() == nil {
			failed(err)
			pause(ctx, retryInterval)
		}
	}
}

// rest waits after a failure, but not long if a lookup needs the mirror.
func (m *mirror) rest(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(retryInterval):
	case <-m.behind:
	}
}

// follow is one watch. It returns nil if that ended on time.
func (m *mirror) follow(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchFor+retryInterval)
	defer cancel()
	started := m.now()
	options := &metav1.ListOptions{ResourceVersion: m.version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchFor.Seconds()))}
	watcher, err := m.content.watch(ctx, &client.ListOptions{Raw: options})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for {
		select {
		case <-m.behind:
			return errBehind
		case event, open := <-watcher.ResultChan():
			if !open {
				return m.ended(ctx, started)
			}
			if err := m.take(event); err != nil {
				return err
			}
		}
	}
}

func (m *mirror) take(event watch.Event) error {
	object, isObject := event.Object.(client.Object)
	if !isObject {
		return apierrors.FromObject(event.Object)
	}
	m.advance(object.GetResourceVersion(), func() {
		if event.Type != watch.Bookmark {
			m.content.see(object, event.Type == watch.Deleted)
		}
	})
	return nil
}

func (m *mirror) ended(ctx context.Context, started time.Time) error {
	if ctx.Err() != nil || m.now().Sub(started) < watchFor/2 {
		return errCutShort
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trueAt = started
	return nil
}

func (m *mirror) advance(version string, change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.moved)
	m.version, m.moved = version, make(chan struct{})
}

// await tells whether the mirror has, or soon gets, all up to a version. If not, it is read anew in the background.
func (m *mirror) await(ctx context.Context, mark string) bool {
	var patience <-chan time.Time
	for {
		m.mu.RLock()
		trusted, reached, moved := m.now().Sub(m.trueAt) < trustFor, reaches(m.version, mark), m.moved
		m.mu.RUnlock()
		if !trusted {
			m.distrust()
			return false
		}
		if reached {
			return true
		}
		if patience == nil {
			patience = time.After(catchUpWithin)
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return false
		case <-patience:
			m.distrust()
			return false
		}
	}
}

func (m *mirror) distrust() {
	select {
	case m.behind <- struct{}{}:
	default:
	}
}
