# METADATA
# title: A custom resource in the sync is invalid
# description: |
#   A custom resource in the sync is invalid, or has unknown fields, under the CRD that it will meet:
#   the one in the same sync, or else the live one. With the sync option `Validate=false`, unknown
#   fields are only a warning. Built-in kinds are not validated.
package glassgate.rules.manifest_invalid

import data.glassgate.lib

deny contains finding if {
	some resource in input.resources
	resource.invalid != []
	finding := {
		"object": resource.id,
		"msg": sprintf("It is not valid at %s:\n%s", [resource.apiVersion, lib.problems(resource.invalid)]),
		"fix": "Correct the manifest.",
	}
}

deny contains _unknown(resource) if {
	some resource in input.resources
	resource.unknownFields != []
	not resource.apply.skipValidation
}

warn contains _unknown(resource) if {
	some resource in input.resources
	resource.unknownFields != []
	resource.apply.skipValidation
}

_unknown(resource) := {
	"object": resource.id,
	"msg": sprintf(
		"It has unknown fields, which %s lacks at %s:\n%s",
		[resource.kind, resource.apiVersion, lib.lines(resource.unknownFields)],
	),
	"fix": "Remove or rename them in the manifest.",
}
