package gitops

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Sync is one sync of an Application, which is running or is to come.
type Sync struct {
	Application

	// Revisions has one revision for each source. It is empty where the engine does not know them.
	Revisions []string
	// Local is set if the manifests come from a person's machine, and not from Git.
	Local bool
	// Edited is set if the Application's sources changed after it began. Rendered is then of the new ones.
	Edited bool
	// Manager is the field manager under which it writes.
	Manager string
	// Automated is set if the engine started it. Otherwise StartedBy names the person, where that is known.
	Automated bool
	StartedBy string
	// Prune lets it delete objects, and Force lets it create one again that cannot be updated.
	Prune, Force bool
	// Options are those of the whole sync, written as in SyncOptions.
	Options []string
	// Rendered are all of the manifests, with hooks, and with no namespace filled in.
	Rendered []*unstructured.Unstructured
	// Live are the objects in the cluster that the Application tracks or would apply, less hooks.
	Live []metav1.PartialObjectMetadata
	// ClosedBy are the windows that would have kept the engine from starting it by itself.
	ClosedBy []Window
}

// Window is a time in which an Application may, or may not, be synced.
type Window struct {
	// Kind is allow or deny.
	Kind, Schedule, Duration string
}

// Hook is the hook that the gate runs in.
type Hook struct {
	// Phase is PreSync or PostSync.
	Phase string
	// Kind, Namespace and Name are its object's. If they are empty, any hook of the phase will do.
	Kind, Namespace, Name string
}

// ParseHook reads Job/NAMESPACE/NAME or Pod/NAMESPACE/NAME, or nothing.
func ParseHook(phase, text string) (Hook, error) {
	if text == "" {
		return Hook{Phase: phase}, nil
	}
	parts := strings.Split(text, "/")
	if len(parts) != 3 || parts[0] != "Job" && parts[0] != "Pod" || !isName(parts[1]) || !isName(parts[2]) {
		return Hook{}, fmt.Errorf("%q does not name a hook: write Job/NAMESPACE/NAME or Pod/NAMESPACE/NAME", text)
	}
	return Hook{Phase: phase, Kind: parts[0], Namespace: parts[1], Name: parts[2]}, nil
}

func (h Hook) String() string {
	if h.Name == "" {
		return "a " + h.Phase + " hook"
	}
	return "the hook " + h.Kind + "/" + h.Namespace + "/" + h.Name
}

func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }
