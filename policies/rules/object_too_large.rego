# METADATA
# title: Too large for etcd
# description: |
#   A CRD or a custom resource would be larger than the 1.5 MiB that etcd takes by default, which a
#   dry run does not show. The rule is silent if the live object is past that size already.
package glassgate.rules.object_too_large

import data.glassgate.lib

_limit := 1572864

deny contains finding if {
	some resource in input.resources
	resource.storedBytes > _limit
	resource.liveBytes <= _limit
	finding := {
		"object": resource.id,
		"msg": sprintf("It would take %s bytes in etcd, which by default takes %s.", [
			lib.number(resource.storedBytes),
			lib.number(_limit),
		]),
		"fix": concat("\n", [
			"Make it smaller: many projects publish their CRDs without descriptions too.",
			"If your etcd has a higher --max-request-bytes, waive this finding.",
		]),
	}
}
