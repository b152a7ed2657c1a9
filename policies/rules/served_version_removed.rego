# METADATA
# title: A served version goes away
# description: |
#   A version that is served today is dropped or no longer served. Clients that use it will get a
#   404. The finding names the field managers that have written live objects at that version.
package glassgate.rules.served_version_removed

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	crd.action == "update"
	some version in crd.live.served
	not version in crd.next.served
	finding := {
		"object": crd.name,
		"msg": sprintf("%s will no longer be served. %s", [version, _writers(crd, version)]),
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
