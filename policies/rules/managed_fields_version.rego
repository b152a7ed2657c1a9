# METADATA
# title: managedFields names a dropped version
# description: |
#   A version that is missing from `spec.versions` is still named in the `managedFields` of a live
#   object. Every server-side apply to that object then fails with a 500. The entry outlives a
#   storage migration, and also a server-side apply at another version in the same sync.
#   An object that the sync changes by client-side apply or by replacing it is not at risk.
#   A version that stays in the CRD with `served: false` does no harm.
package glassgate.rules.managed_fields_version

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	some group in crd.objects.managers
	not group.version in crd.next.versions
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"The new CRD lacks %s, at which %q has managedFields in %s. Server-side apply would fail on:\n%s",
			[group.version, group.manager, lib.share(crd, group), lib.names(group)],
		),
		"fix": lib.migration(crd, group.version),
	}
}
