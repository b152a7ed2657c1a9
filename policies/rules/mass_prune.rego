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
		"msg": sprintf("The Application renders no manifests. It has %s.", [_live]),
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
			_live,
			input.sync.maxPrunePercent,
			lib.lines(sort([_id(ref) | some ref in _unconfirmed])),
		]),
		"fix": _fix(_application),
	}
}

deny contains finding if {
	some ref in _unconfirmed
	ref.group == ""
	loss := {"Namespace": "everything in it", "PersistentVolumeClaim": "perhaps its data"}[ref.kind]
	finding := {
		"object": _id(ref),
		"msg": sprintf("The sync would delete this %s, and %s.", [ref.kind, loss]),
		"fix": _fix(_id(ref)),
	}
}

_live := lib.counted(input.sync.liveObjects, "live object")

_application := sprintf("Application/%s", [input.sync.application])

_unconfirmed contains ref if {
	confirmed := {other | some other in input.sync.prunedOnConfirmation}
	input.sync.application
	some ref in input.pruned
	not ref in confirmed
	not _succeeded(ref)
}

_succeeded(ref) if _generator(ref) in _generators

_generators contains _generator(resource) if some resource in input.resources

# Kustomize ends a generated name with ten characters of a hash.
_generator(ref) := [ref.kind, ref.namespace, substring(ref.name, 0, count(ref.name) - 10)] if {
	ref.group == ""
	ref.kind in {"ConfigMap", "Secret"}
	regex.match(`-[24-9bcdfghkmt]{10}$`, ref.name)
}

_id(ref) := concat("/", [part | some part in [ref.kind, ref.namespace, ref.name]; part != ""])

_fix(id) := concat("\n", [
	"Put back in Git what was removed by mistake. If it is meant, add a waiver to the hook's config:",
	sprintf("  waivers: [{rule: mass-prune, object: %q, reason: WHY, expires: YYYY-MM-DD}]", [id]),
])
