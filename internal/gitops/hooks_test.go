package gitops

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestHooks(t *testing.T) {
	type reading struct{ hook, skipped, partOfSync, preSync bool }
	for name, test := range map[string]struct {
		argo, helm string
		want       reading
	}{
		"no hook":             {"", "", reading{partOfSync: true}},
		"PreSync":             {"PostSync, PreSync", "", reading{hook: true, partOfSync: true, preSync: true}},
		"Skip":                {"Skip", "", reading{hook: true, skipped: true}},
		"on deletion":         {"PostDelete", "", reading{hook: true}},
		"Helm's":              {"", "pre-upgrade", reading{hook: true, partOfSync: true, preSync: true}},
		"Helm's test":         {"", "test-success", reading{hook: true, skipped: true}},
		"a test that is more": {"", "test,post-install", reading{hook: true, partOfSync: true}},
		"crd-install":         {"", "crd-install", reading{partOfSync: true}},
		"Argo CD's wins":      {"Skip", "pre-install", reading{hook: true, skipped: true}},
	} {
		manifest := &metav1.ObjectMeta{Annotations: map[string]string{hookAnnotation: test.argo, helmHookAnnotation: test.helm}}
		got := reading{IsHook(manifest), IsSkipped(manifest), IsPartOfSync(manifest), RunsIn(manifest, "PreSync")}
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestSyncOptions(t *testing.T) {
	object := &metav1.ObjectMeta{Annotations: map[string]string{syncOptionsAnnotation: " Replace=true,,Force=true\n"}}
	if got := SyncOptions(object); !slices.Equal(got, []string{"Replace=true", "Force=true"}) {
		t.Errorf("got %q", got)
	}
}
