package gitops

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	hookAnnotation        = "argocd.argoproj.io/hook"
	helmHookAnnotation    = "helm.sh/hook"
	syncOptionsAnnotation = "argocd.argoproj.io/sync-options"
)

// helmPhases are the phases of a sync in which Argo CD runs Helm's hooks.
var helmPhases = map[string]string{
	"pre-install": "PreSync", "pre-upgrade": "PreSync",
	"post-install": "PostSync", "post-upgrade": "PostSync",
}

// IsHook tells whether a manifest is a hook of Argo CD's or of Helm's, including one that never runs.
func IsHook(manifest metav1.Object) bool { return len(hooks(manifest)) > 0 }

// IsSkipped tells whether a manifest is rendered but never applied, as a Helm test is.
func IsSkipped(manifest metav1.Object) bool {
	runs := func(hook string) bool { return hook != "Skip" && !strings.HasPrefix(hook, "test") }
	return IsHook(manifest) && !slices.ContainsFunc(hooks(manifest), runs)
}

// RunsIn tells whether a manifest is a hook of one of the given phases, such as PreSync.
func RunsIn(manifest metav1.Object, phases ...string) bool {
	return slices.ContainsFunc(hooks(manifest), func(hook string) bool {
		return slices.Contains(phases, hook) || slices.Contains(phases, helmPhases[hook])
	})
}

// IsPartOfSync tells whether a sync applies a manifest. That leaves out the
// skipped ones, and the hooks that run at other times, such as on deletion.
func IsPartOfSync(manifest metav1.Object) bool {
	return !IsHook(manifest) || RunsIn(manifest, "PreSync", "Sync", "PostSync", "SyncFail")
}

// ComesBefore tells whether a sync applies one manifest in an earlier phase or wave than another.
func ComesBefore(manifest, other metav1.Object) bool {
	return cmp.Or(cmp.Compare(phase(manifest), phase(other)), cmp.Compare(wave(manifest), wave(other))) < 0
}

func phase(manifest metav1.Object) int {
	switch {
	case RunsIn(manifest, "PreSync"):
		return -1
	case !IsHook(manifest), RunsIn(manifest, "Sync"):
		return 0
	}
	return 1
}

func wave(manifest metav1.Object) int {
	for _, key := range []string{"argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"} {
		if number, err := strconv.Atoi(manifest.GetAnnotations()[key]); err == nil {
			return number
		}
	}
	return 0
}

// SyncOptions returns an object's own sync options, such as Replace=true.
func SyncOptions(object metav1.Object) []string { return listIn(object, syncOptionsAnnotation) }

// PruneOption is the value of Prune for a live object: its own, or else the whole sync's, or "".
func PruneOption(object metav1.Object, ofSync []string) string {
	for _, option := range slices.Concat(SyncOptions(object), ofSync) {
		if value, found := strings.CutPrefix(option, "Prune="); found {
			return value
		}
	}
	return ""
}

// hooks follows Argo CD, which ignores Helm's annotation beside its own, and
// applies a crd-install hook like any other manifest.
func hooks(manifest metav1.Object) []string {
	if own := listIn(manifest, hookAnnotation); len(own) > 0 {
		return own
	}
	return slices.DeleteFunc(listIn(manifest, helmHookAnnotation), func(hook string) bool { return hook == "crd-install" })
}

// listIn reads an annotation that holds a list with commas between its items.
func listIn(object metav1.Object, key string) []string {
	var items []string
	for item := range strings.SplitSeq(object.GetAnnotations()[key], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
