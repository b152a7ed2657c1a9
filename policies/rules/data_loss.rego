# METADATA
# title: Values would be lost
# description: |
#   A live value outside `status` would be pruned, by the new schema of the version that the object
#   is used at or by that of the new storage version. The API server accepts such a CRD, and drops
#   the values without a word. An object that the same sync applies is judged as it will be. The rule
#   also blocks a manifest with a field that the storage version cannot hold, and the removal of a
#   conversion webhook while objects may be stored or written at a version with other fields.
package glassgate.rules.data_loss

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	some group in crd.objects.lost
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"%s would lose %s, which the new %s schema lacks:\n%s",
			[lib.share(crd, group), group.field, group.version, lib.names(group)],
		),
		"fix": sprintf(
			"Keep the field in the CRD, or move these values first. To see one:\n  %s -o yaml",
			[lib.kubectl_first("get", crd, group)],
		),
	}
}

deny contains finding if {
	some resource in input.resources
	resource.unstoredFields != []
	finding := {
		"object": resource.id,
		"msg": sprintf(
			"%s has these fields, but the CRD's storage version lacks them, so they would be dropped:\n%s",
			[resource.apiVersion, lib.lines(resource.unstoredFields)],
		),
		"fix": "Rewrite the manifest for the storage version.",
	}
}
