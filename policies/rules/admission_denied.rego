# METADATA
# title: Admission denies a manifest
# description: |
#   An admission policy, webhook or plugin denies a server-side dry run of a manifest. Only a gate
#   with the right to dry runs finds this. A denial that may be due to who the gate is, or that the
#   rest of the sync may cure, is `not-provable` instead.
package glassgate.rules.admission_denied

deny contains finding if {
	some resource in input.resources
	resource.dryRun.outcome == "denied"
	finding := {
		"object": resource.id,
		"msg": sprintf("A dry run of it was denied:\n%s", [resource.dryRun.message]),
		"fix": "Change the manifest as the denial asks, or have the cluster's policy changed first.",
	}
}
