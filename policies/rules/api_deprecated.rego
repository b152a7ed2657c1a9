# METADATA
# title: A manifest's API is deprecated
# description: |
#   The version of a manifest is deprecated, by its CRD or by Kubernetes, or is deprecated or removed
#   in the Kubernetes release that `--target-version` names.
package glassgate.rules.api_deprecated

import data.glassgate.lib

warn contains finding if {
	some resource in input.resources
	resource.served
	finding := {
		"object": resource.id,
		"msg": sprintf("%s at %s %s", [resource.kind, resource.apiVersion, _state(resource.deprecation, input.cluster)]),
		"fix": _fix(resource.deprecation),
	}
}

_state(d, cluster) := trim_space(sprintf("is deprecated by its CRD. %s", [d.warning])) if {
	d.since == ""
} else := sprintf("is removed in Kubernetes %s, so %s lacks it.", [d.removedIn, cluster.targetVersion]) if {
	lib.reached(cluster.targetVersion, d.removedIn)
} else := sprintf("is deprecated as of Kubernetes %s.", [d.since]) if {
	some release in [cluster.version, cluster.targetVersion]
	lib.reached(release, d.since)
} else := sprintf("is deprecated as of Kubernetes %s.", [d.since]) if {
	cluster.source == "offline"
	cluster.version == ""
}

_fix(d) := sprintf("Move the manifest to %s.", [d.replacement]) if {
	d.replacement != ""
} else := "Move the manifest to a version that is not deprecated."
