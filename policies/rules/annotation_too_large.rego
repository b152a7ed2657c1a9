# METADATA
# title: Too large for client-side apply
# description: |
#   Client-side apply keeps a copy of the object, as compact JSON, in an annotation. With the other
#   annotations that may come to at most 262,144 bytes.
package glassgate.rules.annotation_too_large

import data.glassgate.lib

deny contains finding if {
	some resource in input.resources
	resource.annotationBytes > 262144
	finding := {
		"object": resource.id,
		"msg": sprintf(
			"Once applied, its annotations would take %s bytes. The API server allows 262,144.",
			[lib.number(resource.annotationBytes)],
		),
		"fix": _fix(resource),
	}
}

_fix(resource) := "Shorten its annotations." if {
	true in [resource.apply.serverSide, resource.apply.replace]
} else := concat("\n", [
	"Client-side apply copies the object into an annotation. Apply it server-side, with this annotation:",
	"  argocd.argoproj.io/sync-options: ServerSideApply=true",
	"If the whole sync is server-side already, tell the gate with --server-side.",
])
