# METADATA
# title: Status values would be lost
# description: |
#   Only values in `status` would be pruned or become invalid. Controllers usually write them again.
package glassgate.rules.status_loss

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	crd.objects.status != []
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"Status values do not fit the new schema:\n%s",
			[lib.lines([_line(group) | some group in crd.objects.status])],
		),
		"fix": "Upgrade the controller together with the CRD, so that it writes the status anew.",
	}
}

_line(group) := sprintf("%s would be pruned from %s", [group.field, lib.names(group)]) if {
	group.message == ""
} else := sprintf("%s, in %s", [lib.problem(group), lib.names(group)])
