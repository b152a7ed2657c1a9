# METADATA
# title: A served version goes away
# description: |
#   A version that is served today is dropped or no longer served. Clients that use it will get a
#   404. The finding names the field managers that have written live objects at that version, the
#   Applications that last applied some at it, the Helm releases that may, and the objects whose
#   `ownerReferences` name it. The search for those reads the cluster's metadata for up to 20 s.
package glassgate.rules.served_version_removed

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	crd.action == "update"
	some version in crd.live.served
	not version in crd.next.served
	finding := {
		"object": crd.name,
		"msg": concat("\n", array.concat(
			[sprintf("%s will no longer be served. %s", [version, _writers(crd, version)])],
			[text | some text in _others(crd, version); text != ""],
		)),
		"fix": sprintf("Check that no controller, Application or script still uses %s.", [version]),
	}
}

_writers(crd, version) := sprintf("These field managers wrote at it:\n%s", [lib.lines(writers)]) if {
	writers := [line |
		some group in crd.objects.managers
		group.version == version
		line := sprintf("%s: %s", [group.manager, lib.names(group)])
	]
	writers != []
} else := "No field manager is known to write at it."

_others(crd, version) := [_applications(crd, version), _releases(crd, version), _dependants(crd, version)]

_applications(crd, version) := sprintf(
	"These Applications last applied objects at it, and will fail unless their Git has moved on:\n%s",
	[lib.lines(lines)],
) if {
	lines := [_deployed(group) | some group in crd.objects.applications; group.version == version]
	lines != []
} else := ""

_releases(crd, version) := concat("\n", [
	sprintf("Helm cannot upgrade a release whose last manifest has %s. Look with `helm get manifest` at:", [version]),
	lib.lines([_deployed(group) | some group in crd.objects.releases]),
]) if {
	crd.objects.releases != []
} else := ""

_dependants(crd, version) := sprintf(
	"The garbage collector cannot follow ownerReferences at it, and may leave these behind:\n%s",
	[lib.names(group)],
) if {
	some group in crd.objects.dependants
	group.version == version
} else := "Not every kind could be searched for ownerReferences at it, which would stop working." if {
	crd.objects.moreDependants
} else := ""

_deployed(group) := sprintf("%s: %s", [group.deployer, lib.names(group)])
