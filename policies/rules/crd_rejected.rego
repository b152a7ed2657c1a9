# METADATA
# title: The API server would refuse the CRD
# description: |
#   The new CRD is invalid, has an unknown field, changes what may not change (such as its scope), or
#   has a name that another CRD of its group has. Where the gate may write CRDs, a server-side dry run
#   decides. Otherwise the validation code of the API server, linked into the gate, does.
package glassgate.rules.crd_rejected

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	crd.rejections != []
	finding := {
		"object": crd.name,
		"msg": sprintf("The API server will not accept this CRD:\n%s", [lib.problems(crd.rejections)]),
		"fix": "Correct the CRD. If it comes from a project's source tree, take the one from its release instead.",
	}
}
