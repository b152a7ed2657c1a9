# METADATA
# title: The schema is tightened
# description: |
#   The new schema removes a field or has a tighter rule, and no live object runs into it. Manifests
#   that are kept elsewhere, and backups, still may.
package glassgate.rules.schema_tightened

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	crd.objects.error == ""
	harmless := [lib.change(change) |
		some change in crd.changes
		change.type in {"removed", "tightened"}
		not _met(crd, change)
	]
	harmless != []
	finding := {
		"object": crd.name,
		"msg": sprintf("The schema is tighter, in ways that no live object runs into:\n%s", [lib.lines(harmless)]),
		"fix": "Check manifests of this kind that are kept elsewhere.",
	}
}

_met(crd, change) if {
	some groups in [crd.objects.lost, crd.objects.invalid, crd.objects.alreadyInvalid, crd.objects.status]
	some group in groups
	_within(group.field, change.field)
}

_within(field, outer) if field == outer

_within(field, outer) if strings.any_prefix_match(field, [concat("", [outer, "."]), concat("", [outer, "["])])

# A star stands for any key of a map.
_within(field, outer) if {
	contains(outer, ".*")
	startswith(field, split(outer, ".*")[0])
}
