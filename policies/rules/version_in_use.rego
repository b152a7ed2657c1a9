# METADATA
# title: Another Application uses a version that goes away
# description: |
#   The sync stops serving a version at which another Application's Git has manifests. The API server
#   takes the CRD, and that Application then fails every sync. `presync` and `scan` ask Argo CD. Where
#   their token may not see every Application, `not-provable` says so.
package glassgate.rules.version_in_use

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	some group in crd.users
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"%s will no longer be served, but the Application %s has %s at it in Git:\n%s",
			[group.version, group.deployer, lib.counted(group.count, "manifest"), lib.names(group)],
		),
		"fix": sprintf(
			"Move %s's manifests to another version first. If it has none to move to, sync a CRD that serves both.",
			[group.deployer],
		),
	}
}
