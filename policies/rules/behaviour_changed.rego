# METADATA
# title: A default, list type or subresource changes
# description: |
#   A default changes what objects without that field mean. A list or map type changes how applies
#   merge. A subresource changes who can write `status` or scale the object.
package glassgate.rules.behaviour_changed

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	changes := [lib.change(change) |
		some change in crd.changes
		change.type in {"default", "listType", "subresource"}
	]
	changes != []
	finding := {
		"object": crd.name,
		"msg": sprintf("Objects may behave differently:\n%s", [lib.lines(changes)]),
		"fix": "Read the release notes, and set the fields whose old default you rely on.",
	}
}
