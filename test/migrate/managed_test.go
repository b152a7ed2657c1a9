package migrate_test

import (
	"testing"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// A default that only the storage version has is the hard case: an ordinary
// rewrite adds it, and that is an edit.
func TestItWorksInManagedNamespacesAndMakesNoDebt(t *testing.T) {
	t.Parallel()
	env := harness.New(t, harness.Options{Glassgate: true})
	admin := env.User(t, "admin", "cluster-admin")
	const defaulted = sized + `, mode: {type: string, default: fast}`
	for name, test := range map[string]struct {
		old, spec         string
		hidden, emergency bool
	}{
		"no new default":                     {spec: sized},
		"a new default":                      {spec: defaulted},
		"a new default, v1alpha1 not served": {old: `, mode: {type: string}`, spec: defaulted, hidden: true},
		"a new default, in an emergency":     {spec: defaulted, emergency: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWidgets(t, env, "enforce")
			w.start(sized)
			w.fill(2)
			w.define(version{name: "v1alpha1", spec: sized + test.old, hidden: test.hidden}, version{name: "v1", spec: test.spec, storage: true})
			admin.Kubectl(t, "label", "widgets.v1."+w.group, "w0", "-n", w.namespace, "a=b").Exits(1, "managed by Git")
			if test.emergency {
				admin.Kubectl(t, "glassgate", "open", "-n", w.namespace, "--reason", "something else").OK()
			}

			admin.Kubectl(t, "glassgate", "migrate", w.name, "--yes").OK("2 rewritten")
			same(t, "etcd", map[string]int{"v1": 2}, w.inEtcd())
			same(t, "owners", map[string]string{"git v1": "{spec:{size}}"}, owners(w.get("v1", "w0")))
			var changes v1alpha1.EmergencyChangeList
			harness.Must(t, env.Client.List(t.Context(), &changes))
			same(t, "recorded changes", 0, len(changes.Items))
		})
	}
}
