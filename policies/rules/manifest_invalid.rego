# METADATA
# title: A manifest is invalid
# description: |
#   A custom resource is invalid, or has unknown fields, under the CRD that it will meet: the one in
#   the same sync, or else the live one. A built-in kind has a field that it lacks or a value of the
#   wrong type, or fails a dry run. Unknown fields are only a warning with the sync option
#   `Validate=false`, and for a built-in kind under Argo CD's client-side apply, which drops them.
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

deny contains _unknown(resource, resource.unknownFields) if {
	some resource in input.resources
	resource.unknownFields != []
	not resource.apply.skipValidation
}

warn contains _unknown(resource, resource.droppedFields) if {
	some resource in input.resources
	resource.droppedFields != []
}

warn contains _unknown(resource, resource.unknownFields) if {
	some resource in input.resources
	resource.unknownFields != []
	resource.apply.skipValidation
}

_unknown(resource, fields) := {
	"object": resource.id,
	"msg": sprintf(
		"It has unknown fields, which %s lacks at %s:\n%s",
		[resource.kind, resource.apiVersion, lib.lines(fields)],
	),
	"fix": "Remove or rename them in the manifest.",
}
