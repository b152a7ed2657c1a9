package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/glassgate/glassgate/test/harness"
)

// demo tells the story from nothing, and leaves nothing behind.
func demo(ctx context.Context, engines harness.Options) error {
	w, err := newWorld(ctx, engines, "shop")
	if err != nil {
		return err
	}
	defer w.env.Stop()
	n := &narrator{ctx: ctx, dir: filepath.Join(w.env.Dir, "samples")}
	n.do(func(context.Context) error { return os.CopyFS(w.env.Dir, samples) })

	w.tellEmergency(n)
	switch {
	case engines.GitOps:
		w.tellWriteBack(n)
		w.tellHook(n)
	case engines.Flux:
		w.tellFlux(n)
		w.tellGate(n)
	default:
		w.tellGate(n)
	}
	if n.err == nil {
		fmt.Println("\nThat is the end, and everything is being stopped. `make up` starts a playground that stays.")
	}
	return n.err
}

// kubectl is a kubectl command in the managed namespace.
func (w *world) kubectl(args ...string) []string {
	return append(append([]string{"kubectl"}, args...), "-n", w.namespace)
}

func (w *world) tellEmergency(n *narrator) {
	scale := w.kubectl("scale", "deployment/checkout", "--replicas=5")

	n.say("The namespace " + w.namespace + " is managed by Git, so a direct edit is denied.")
	n.run(w.oncall, expect{code: 1, text: "is managed by Git"}, scale...)

	n.say("But it is 3 a.m. and checkout is overloaded. Say why, and repeat the command.")
	n.run(w.oncall, expect{text: "annotated"}, w.kubectl("annotate", "deployment/checkout", "glassgate.dev/emergency=INC-123 checkout is overloaded")...)
	n.run(w.oncall, expect{text: "scaled"}, scale...)

	n.say("That opened the object to one person for an hour, and to nobody else.")
	n.run(w.colleague, expect{code: 1, text: "is managed by Git"}, w.kubectl("scale", "deployment/checkout", "--replicas=1")...)

	n.say("The change is on the record, and is owed to Git.")
	n.run(w.admin, expect{text: "INC-123"}, "kubectl", "get", "emergencychanges")
	n.await(w.oncall, "spec.replicas", w.kubectl("glassgate", "diff", "deployment/checkout")...)
}

func (w *world) tellGate(n *narrator) {
	n.do(func(ctx context.Context) error {
		return w.machine.ApplyYAML(ctx, w.namespace, sample("widgets-crd.yaml")+"---\n"+sample("widget.yaml"))
	})
	n.say("Now the gate. The cluster has a Widget with spec.timeout. A CRD upgrade that adds a field passes.")
	n.run(w.admin, expect{}, "glassgate-compat", "check", "-f", "widgets-crd-adds-colour.yaml")

	n.say("This one drops spec.timeout. The API server sees nothing wrong with it, but the gate does.")
	n.run(w.admin, expect{text: "server dry run"}, "kubectl", "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "widgets-crd-drops-timeout.yaml")
	n.run(w.admin, expect{code: 1, text: "data-loss"}, "glassgate-compat", "check", "-f", "widgets-crd-drops-timeout.yaml")
}
