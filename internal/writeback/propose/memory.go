package propose

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/glassgate/glassgate/internal/writeback/forge"
)

// Memory is what all runs share to spare the forges. Nothing is lost with it. The zero value is empty.
type Memory struct {
	// limits has a *forge.Limit for each folder of credentials.
	limits sync.Map

	once     sync.Once
	verdicts *cache.Expiring
}

func (m *Memory) limit(credentials string) *forge.Limit {
	limit, _ := m.limits.LoadOrStore(credentials, &forge.Limit{})
	return limit.(*forge.Limit)
}

// confirmed has the engine's verdict on each edit that it was asked about.
func (m *Memory) confirmed() *cache.Expiring {
	m.once.Do(func() { m.verdicts = cache.NewExpiring() })
	return m.verdicts
}
