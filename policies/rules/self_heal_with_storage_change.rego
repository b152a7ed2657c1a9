# METADATA
# title: The storage version moves under self-heal
# description: |
#   A CRD's storage version moves in an Application with automated self-heal. If the upgrade goes
#   wrong, self-heal undoes a repair that is made by hand, and runs no hook while it does.
package glassgate.rules.self_heal_with_storage_change

import data.glassgate.lib

warn contains finding if {
	input.sync.selfHeal
	some crd in input.crds
	crd.action == "update"
	crd.live.storage != crd.next.storage
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"The storage version moves from %s to %s while self-heal is on, which would undo a repair by hand.",
			[crd.live.storage, crd.next.storage],
		),
		"fix": concat("\n", [
			"Make such a change in a manual sync: turn automated sync off where the Application is defined, then run",
			sprintf("  argocd app sync %s", [lib.quote(input.sync.application)]),
		]),
	}
}
