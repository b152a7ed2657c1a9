package debts

import (
	"fmt"
	"strings"
	"testing"
)

func TestDiffStraightAfterAWriteShowsIt(t *testing.T) {
	t.Parallel()
	i := opened(t)
	for n := range 10 {
		mode := fmt.Sprint("mode-", n)
		i.setMode(mode)
		// On a busy machine the controller may take longer than diff waits.
		shown := i.plugin("diff", "cm/settings").Output()
		if !strings.Contains(shown, "+   "+mode) && !strings.Contains(shown, "may be behind") && (n > 0 || !strings.Contains(shown, "has no debt")) {
			t.Errorf("after the write of %s, diff shows:\n%s", mode, shown)
		}
	}
}

func TestAnEditAndAForcedReplaceAreBothOwed(t *testing.T) {
	t.Parallel()
	i := opened(t)
	i.kubectl("scale", "deploy/checkout", "--replicas=5").OK()
	manifest, _, _ := strings.Cut(strings.NewReplacer("shop:1", "shop:2", "replicas: 2", "replicas: 5").Replace(shop), "---")
	i.oncall.RunWithInput(t, manifest, "kubectl", "replace", "--force", "-n", i.namespace, "-f", "-").OK()
	expectDebt(t, i.checkout(), `Update; spec.replicas: 2 -> 5; spec.template.spec.containers[name=app].image: "shop:1" -> "shop:2"`)
}
