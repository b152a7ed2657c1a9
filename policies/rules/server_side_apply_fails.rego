# METADATA
# title: Server-side apply would fail
# description: |
#   Server-side apply reads the manifest at its own version, and the live object at the version of
#   each of its field managers. It refuses what does not fit: a value of a field whose type changes,
#   a field that an older manager's version lacks, a set of objects, or two list items with one key.
#   The rule also blocks a CRD that does this to objects which others apply server-side today.
package glassgate.rules.server_side_apply_fails

import data.glassgate.lib

deny contains finding if {
	some resource in input.resources
	resource.unmergeable != []
	finding := {
		"object": resource.id,
		"msg": sprintf("Server-side apply cannot merge it:\n%s", [lib.problems(resource.unmergeable)]),
		"fix": concat("\n", [
			"If the manifest is at fault, correct it. If the object is, replace it once, with this annotation:",
			"  argocd.argoproj.io/sync-options: Replace=true",
			"For managers at an older version of a CRD, run `kubectl glassgate migrate` first.",
		]),
	}
}

deny contains finding if {
	some crd in input.crds
	some group in crd.objects.unmergeable
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"%q could no longer apply %s server-side. Under the new %s schema, %s\n%s",
			[group.manager, lib.share(crd, group), group.version, lib.problem(group), lib.names(group)],
		),
		"fix": concat("\n", [
			"Correct the CRD. If only an older version lacks the field, move the managers off that version first:",
			sprintf("  kubectl glassgate migrate %s", [lib.quote(crd.name)]),
		]),
	}
}
