// Package snapshot keeps in a file all that the gate reads of a cluster.
//
// The file is lines of JSON, so that zcat shows it. It is a run of gzip members,
// which can each be read alone. The first line of each is a part, and objects follow:
//
//	{"format": "glassgate.dev/snapshot/v1", "taken": …, "release": "1.34.3", "resources": …}
//	{"resource": "example.com/v1/widgets", "first": "pay/a", "last": "shop/k"}
//	{"apiVersion": "example.com/v1", "kind": "Widget", …}
//	…
//	{"resource": "example.com/v1/widgets", "complete": true}
//	{"parts": 3}
//
// gzip's checksums find damage, and the last part finds a file that was cut short.
package snapshot

import (
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	formatPrefix = "glassgate.dev/snapshot/"
	format       = formatPrefix + "v1"
	// partBytes is where a writer ends a part. It is all that is unpacked to get one object.
	partBytes = 256 << 10
	// maxPartBytes is where a reader gives up. No object comes near it.
	maxPartBytes = 32 << 20
	// stubKind marks an object of which only the owners are kept.
	stubKind = "PartialObjectMetadata"
)

// ErrLacking matches the errors for what a snapshot does not hold.
var ErrLacking = errors.New("the snapshot lacks")

type part struct {
	// These are set in the first part.
	Format    string                          `json:"format,omitempty"`
	Taken     time.Time                       `json:"taken,omitzero"`
	Release   string                          `json:"release,omitempty"`
	Resources map[string][]metav1.APIResource `json:"resources,omitempty"`
	Failures  map[string]string               `json:"failures,omitempty"`

	// First and Last are the least and the greatest NAMESPACE/NAME among the part's objects.
	Resource string `json:"resource,omitempty"`
	First    string `json:"first,omitempty"`
	Last     string `json:"last,omitempty"`

	// One part after a resource's objects says how reading them ended.
	Complete bool `json:"complete,omitempty"`
	// OwnersOnly is set if it has only stubs, of those objects that a custom resource owns.
	OwnersOnly bool `json:"ownersOnly,omitempty"`
	// ListError and ConversionError are the API server's, and are facts about a CRD.
	ListError       string `json:"listError,omitempty"`
	ConversionError string `json:"conversionError,omitempty"`

	// Parts is set in the last part, and counts those before it.
	Parts int `json:"parts,omitempty"`
}

func nameOf(resource schema.GroupVersionResource) string {
	return resource.GroupVersion().String() + "/" + resource.Resource
}
