# METADATA
# title: An object was invalid before
# description: |
#   A live object is invalid under the new CRD, and was invalid under the old one too. The sync is
#   not the cause, so it is not stopped. The same goes for a manifest that repeats a fault of its
#   live object, which the API server lets it keep.
package glassgate.rules.already_invalid

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	some group in crd.objects.alreadyInvalid
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"%s, invalid before this sync, would stay so, %s\n%s",
			[lib.share(crd, group), lib.problem(group), lib.names(group)],
		),
		"fix": "Correct these objects. As they are, they could not be restored or created again.",
	}
}

warn contains finding if {
	some resource in input.resources
	resource.alreadyInvalid != []
	finding := {
		"object": resource.id,
		"msg": sprintf("It is invalid, as the live object is already:\n%s", [lib.problems(resource.alreadyInvalid)]),
		"fix": "Correct the manifest. As it is, it could not be created again.",
	}
}
