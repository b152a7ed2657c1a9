// Package drift compares what Git declares with what is live, and explains each
// difference.
//
// Go finds the facts: the differences, and who made them. The Rego in
// policies/drift gives each its rule and severity.
package drift

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/apply"
)

// Change is the way in which a field, or a whole object, differs.
type Change = apply.Change

// The changes. Rego authors match on them.
const (
	Changed   = apply.Changed
	Missing   = apply.Missing
	Extra     = apply.Extra
	Reordered = apply.Reordered
	// Split is a field on which a pool's nodes have no majority.
	Split Change = "split"
	// APIVersion is a manifest's version that is not served, or not the one last applied.
	APIVersion Change = "api-version"
	// ServedVersions and StorageVersion are those of a CRD.
	ServedVersions Change = "served-versions"
	StorageVersion Change = "storage-version"
)

// Difference is one field that differs. Its JSON is Rego's input, so it never holds a Secret's value.
type Difference struct {
	Change Change `json:"change"`
	// Path locates the field, and is empty for the whole object. Fields are its names without list items.
	Path   string   `json:"path"`
	Fields []string `json:"fields"`
	// Git is the declared value, or for a node the expected one. Either value is null if absent or redacted.
	Git      any  `json:"git"`
	Live     any  `json:"live"`
	Redacted bool `json:"redacted"`
	// Percent is how far a number or a quantity is from Git's.
	Percent *float64 `json:"percent,omitempty"`
	// Default is set for an extra field that the API server or a deployment tool fills in.
	Default bool `json:"default"`
	// Ordered is set for a reordered list whose new order can change what the object does.
	Ordered bool `json:"ordered"`
	// Autoscaler is the HPA that sets this field.
	Autoscaler string `json:"autoscaler,omitempty"`
	// Ignored is set if the Application's ignoreDifferences names the field.
	Ignored bool `json:"ignored"`
	// Manager is who wrote the live value, if anyone owns it.
	Manager *Manager `json:"manager,omitempty"`
	// Emergency is the emergency in which it was changed.
	Emergency *Emergency `json:"emergency,omitempty"`

	at apply.Location
	// summary replaces the usual words for the two values.
	summary string
}

// Manager is an entry of managedFields. Its name is the writer's own choice.
type Manager struct {
	Name string     `json:"name"`
	Time *time.Time `json:"time,omitempty"`
}

// Emergency is what a debt says of a change.
type Emergency struct {
	People  []string `json:"people"`
	Reasons []string `json:"reasons"`
	// Since is the time of the first change.
	Since *metav1.Time `json:"since,omitempty"`
}

// Object is the facts about one object, or one node pool.
type Object struct {
	v1alpha1.ObjectReference

	// Pool is set for a node, and PoolSize for the pool itself.
	Pool     string `json:"pool,omitempty"`
	PoolSize int    `json:"poolSize,omitempty"`
	// Tracked is false if the object has no managedFields, so that no field has an owner.
	Tracked bool `json:"tracked"`
	// Debt is "open", "none" or "unknown".
	Debt string `json:"debt"`
	// Committed is the time of Git's revision, where that is known.
	Committed *time.Time `json:"committed,omitempty"`

	Differences []Difference `json:"-"`
	// Unknown says what could not be compared. Skipped is the same for what is compared only where it can be read.
	Unknown []string `json:"-"`
	Skipped []string `json:"-"`
	File    string   `json:"-"`
	Line    int      `json:"-"`
}
