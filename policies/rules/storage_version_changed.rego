# METADATA
# title: The storage version changes
# description: |
#   The storage version moves, or several versions are stored. Objects stay at the old version until
#   they are next written, and a rollback to a CRD that lacks the new one is refused.
package glassgate.rules.storage_version_changed

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	crd.action == "update"
	crd.live.storage != crd.next.storage
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"The storage version moves from %s to %s. A rollback to a CRD without %s will be refused.",
			[crd.live.storage, crd.next.storage, crd.next.storage],
		),
		"fix": sprintf("Once the upgrade has proved itself, store every object anew:\n%s", [_migrate(crd)]),
	}
}

warn contains finding if {
	some crd in input.crds
	crd.action in {"update", "keep"}
	crd.live.storage == crd.next.storage
	count(crd.storedVersions) > 1
	finding := {
		"object": crd.name,
		"msg": sprintf("Objects may be stored at several versions: %s.", [concat(", ", crd.storedVersions)]),
		"fix": sprintf("Before a release drops one of them, store every object anew:\n%s", [_migrate(crd)]),
	}
}

_migrate(crd) := sprintf("  kubectl glassgate migrate %s --yes", [lib.quote(crd.name)])
