# METADATA
# title: An immutable field changes
# description: |
#   The sync changes a field that the API server does not let change: a selector, the template of a
#   Job, the claims of a StatefulSet, a `roleRef`, the data of an immutable ConfigMap, a field with a
#   rule about `oldSelf`, and others. Hooks and objects that are replaced by force are made anew, and
#   pass. `Replace=true` alone does not help: it is an update, which also drops what the cluster set, such
#   as a bound claim's `volumeName` or a Job's selector.
package glassgate.rules.immutable_field

import data.glassgate.lib

deny contains finding if {
	some resource in _changed
	not resource.apply.replace
	finding := {
		"object": resource.id,
		"msg": sprintf("The API server will refuse this change:\n%s", [lib.problems(resource.immutable)]),
		"fix": concat("\n", [
			"Undo the change, or give the object a new name. If it may be deleted and made anew, annotate the manifest:",
			"  argocd.argoproj.io/sync-options: Replace=true,Force=true",
		]),
	}
}

deny contains finding if {
	some resource in _changed
	resource.apply.replace
	finding := {
		"object": resource.id,
		"msg": sprintf(
			"Replace=true updates the object in place, which is refused unless the sync is forced:\n%s",
			[lib.problems(resource.immutable)],
		),
		"fix": "To delete it and make it anew, use the sync options Replace=true,Force=true.",
	}
}

_changed contains resource if {
	some resource in input.resources
	resource.immutable != []
	not _made_anew(resource.apply)
}

_made_anew(apply) if apply.hook

_made_anew(apply) if {
	apply.force
	apply.replace
}

# Client-side apply with force deletes an object that it cannot patch.
_made_anew(apply) if {
	apply.force
	not apply.serverSide
}
