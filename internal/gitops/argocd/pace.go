package argocd

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Argo CD is told to look at Git while something is owed. Left alone, it looks every three minutes.
const (
	firstRefreshGap   = 30 * time.Second
	longestRefreshGap = 10 * time.Minute
	// refreshesAtOnce are allowed in a burst, and after that one in each refreshEach.
	refreshesAtOnce = 30
	refreshEach     = time.Second
)

// refreshPace backs off from an Application whose Git stays as it is.
type refreshPace struct {
	all *rate.Limiter

	mu     sync.Mutex
	recent map[v1alpha1.ApplicationReference]*refreshed
}

type refreshed struct {
	revisions   []string
	at, changed time.Time
}

func newRefreshPace() *refreshPace {
	return &refreshPace{all: rate.NewLimiter(rate.Every(refreshEach), refreshesAtOnce), recent: map[v1alpha1.ApplicationReference]*refreshed{}}
}

// isDue tells whether to refresh an Application now. The gap is a tenth of the time since it last had a new commit.
func (p *refreshPace) isDue(ref v1alpha1.ApplicationReference, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.recent[ref]
	// One that nobody has asked about for long has a new debt.
	if last == nil || now.Sub(last.at) > 2*longestRefreshGap {
		last = &refreshed{changed: now}
		p.recent[ref] = last
	}
	gap := min(max(now.Sub(last.changed)/10, firstRefreshGap), longestRefreshGap)
	if now.Sub(last.at) < gap || !p.all.AllowN(now, 1) {
		return false
	}
	last.at = now
	return true
}

func (p *refreshPace) saw(ref v1alpha1.ApplicationReference, revisions []string, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := p.recent[ref]; last != nil && !slices.Equal(last.revisions, revisions) {
		last.revisions, last.changed = revisions, now
	}
}
