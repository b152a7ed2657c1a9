# METADATA
# title: A live object becomes invalid
# description: |
#   A live object is valid under the old CRD and invalid under the new one. It stays in the cluster,
#   but changes to the invalid part are refused, and it cannot be restored or created again. It is
#   judged at the version that it was last applied at, or at the storage version if that one is no
#   longer served. An object that the same sync applies is judged as it will be.
package glassgate.rules.live_object_invalid

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	some group in crd.objects.invalid
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"%s would become invalid under the new %s schema, %s\n%s",
			[lib.share(crd, group), group.version, lib.problem(group), lib.names(group)],
		),
		"fix": sprintf(
			"Correct these objects first, or in this same sync. To see one:\n  %s -o yaml",
			[lib.kubectl_first("get", crd, group)],
		),
	}
}
