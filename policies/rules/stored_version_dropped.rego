# METADATA
# title: A stored version is dropped
# description: |
#   A version in `status.storedVersions` is missing from the new CRD. The API server refuses
#   such a CRD, after other parts of the sync may have been applied. The rule also blocks while
#   objects are stored at a version that the live CRD has lost, unless the sync puts it back.
#
#   Never just trim `storedVersions`: objects that are still stored at the version become unreadable.
package glassgate.rules.stored_version_dropped

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	crd.action == "update"
	some version in crd.storedVersions
	not version in crd.next.versions
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"The new CRD lacks %s, which is in status.storedVersions (%s), so the API server will refuse it.",
			[version, concat(", ", crd.storedVersions)],
		),
		"fix": lib.migration(crd, version),
	}
}

deny contains finding if {
	some crd in input.crds
	version := crd.objects.strandedVersion
	version != ""
	versions := crd.next.versions
	not version in versions
	finding := {
		"object": crd.name,
		"msg": sprintf("Objects are stored at %s, which the live CRD and the new one lack. They cannot be read.", [version]),
		"fix": sprintf("Put %s back into spec.versions.\n%s", [version, lib.migration(crd, version)]),
	}
}
