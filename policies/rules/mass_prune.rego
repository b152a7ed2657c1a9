# METADATA
# title: The sync deletes too much
# description: |
#   The Application renders nothing, or the sync prunes a Namespace, a PersistentVolumeClaim, or more
#   than `--max-prune-percent` of the Application's live objects. This is what a bad rebase or a wrong
#   path looks like. One object is never too large a share. A generated ConfigMap or Secret that gives
#   way to its successor does not count, nor does an object with `Prune=false` or `Prune=confirm`.
package glassgate.rules.mass_prune

import data.glassgate.lib

deny contains finding if {
	input.manifests == []
	finding := {
		"object": _application,
		"msg": sprintf("The Application renders no manifests. It has %s.", [lib.counted(input.sync.liveObjects, "live object")]),
		"fix": _fix(_application),
	}
}

deny contains finding if {
	input.manifests != []
	count(_unconfirmed) > 1
	count(_unconfirmed) * 100 > input.sync.liveObjects * input.sync.maxPrunePercent
	finding := {
		"object": _application,
		"msg": sprintf("The sync would delete %s of %s, which is more than %d%%:\n%s", [
			lib.number(count(_unconfirmed)),
			lib.counted(input.sync.liveObjects, "live object"),
			input.sync.maxPrunePercent,
			lib.lines(sort([_id(object) | some object in _unconfirmed])),
		]),
		"fix": _fix(_application),
	}
}

deny contains finding if {
	some object in _unconfirmed
	object.group == ""
	loss := {"Namespace": "everything in it", "PersistentVolumeClaim": "perhaps its data"}[object.kind]
	finding := {
		"object": _id(object),
		"msg": sprintf("The sync would delete this %s, and %s.", [object.kind, loss]),
		"fix": _fix(_id(object)),
	}
}

_application := sprintf("Application/%s", [input.sync.application])

_unconfirmed contains object if {
	confirmed := {other | some other in input.sync.prunedOnConfirmation}
	input.sync.application
	some object in input.pruned
	not object in confirmed
	not _succeeded(object)
}

_succeeded(object) if _generator(object) in _generators

_generators contains _generator(resource) if some resource in input.resources

# Kustomize ends a generated name with ten characters of a hash.
_generator(object) := [object.kind, object.namespace, substring(object.name, 0, count(object.name) - 10)] if {
	object.group == ""
	object.kind in {"ConfigMap", "Secret"}
	regex.match(`-[24-9bcdfghkmt]{10}$`, object.name)
}

_id(object) := concat("/", [part | some part in [object.kind, object.namespace, object.name]; part != ""])

_fix(id) := concat("\n", [
	"Put back in Git what was removed by mistake. If it is meant, add a waiver to the hook's config:",
	sprintf("  waivers: [{rule: mass-prune, object: %q, reason: WHY, expires: YYYY-MM-DD}]", [id]),
])
