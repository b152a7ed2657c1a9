# METADATA
# title: The gate could not prove it safe
# description: |
#   Something that matters is hidden from the gate, which says so and does not pass it in silence:
#
#   - what a conversion webhook will make of the objects, or whether the sync repairs a failing one;
#   - objects that cannot be read until this sync is in, that the gate may not get, or that a snapshot lacks;
#   - a dry run that was refused for a reason that need not hold for the sync;
#   - Applications that the token may not see, and offline, a CRD that is not among the manifests.
package glassgate.rules.not_provable

import data.glassgate.lib

warn contains finding if {
	some crd in input.crds
	crd.action == "update"
	crd.next.webhook
	crd.objects.count > 0
	_converts_anew(crd)
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"A webhook will convert %s. The gate cannot see what that leaves of their values.",
			[lib.counted(crd.objects.count, "live object")],
		),
		"fix": sprintf(
			"Save them before the sync, and compare afterwards:\n  kubectl get %s -A -o yaml > saved.yaml",
			[lib.quote(crd.name)],
		),
	}
}

warn contains finding if {
	some crd in input.crds
	crd.conversion.error != ""
	repairs := array.concat(["its spec.conversion" | crd.conversion.reconfigured], crd.conversion.repairs)
	repairs != []
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"Its conversion webhook fails. This sync changes %s, which may repair it:\n%s",
			[concat(", ", repairs), crd.conversion.error],
		),
		"fix": _check_afterwards(crd),
	}
}

warn contains finding if {
	some crd in input.crds
	crd.action == "update"
	crd.objects.error != ""
	finding := {
		"object": crd.name,
		"msg": sprintf("Its objects cannot all be read, so they were not all checked:\n%s", [crd.objects.error]),
		"fix": _check_afterwards(crd),
	}
}

warn contains finding if {
	some resource in input.resources
	resource.unreadable != ""
	finding := {
		"object": resource.id,
		"msg": sprintf("The gate may not get %s, so it could not compare the live object.", [resource.unreadable]),
		"fix": _grant_get(_split(resource.unreadable)),
	}
}

warn contains finding if {
	some crd in input.crds
	crd.conversion.untried
	finding := {
		"object": crd.name,
		"msg": "The gate may not get its objects, so it could not try its conversion webhook.",
		"fix": _grant_get(_split(crd.name)),
	}
}

warn contains finding if {
	some crd in input.crds
	crd.objects.hidden > 0
	finding := {
		"object": crd.name,
		"msg": sprintf(
			"The snapshot hides sensitive values of %s, which were not validated.",
			[lib.counted(crd.objects.hidden, "live object")],
		),
		"fix": "Check this change against the cluster.",
	}
}

warn contains finding if {
	some crd in input.crds
	crd.live.webhook
	crd.next.webhook == false
	some version in crd.storedVersions
	version in crd.next.versions
	not version in crd.live.served
	finding := {
		"object": crd.name,
		"msg": sprintf("Its conversion webhook goes, while objects may be stored at %s, which cannot be read.", [version]),
		"fix": sprintf("Store every object anew first:\n  kubectl glassgate migrate %s --yes", [lib.quote(crd.name)]),
	}
}

warn contains finding if {
	some resource in input.resources
	resource.dryRun.outcome == "unproven"
	finding := {
		"object": resource.id,
		"msg": sprintf("A dry run of it failed:\n%s\n%s", [resource.dryRun.message, resource.dryRun.doubt]),
		"fix": "Check that this does not hold for the sync itself.",
	}
}

warn contains finding if {
	some resource in input.resources
	some doubt in resource.unproven
	finding := {"object": resource.id, "msg": doubt.message, "fix": doubt.fix}
}

warn contains finding if {
	some crd in input.crds
	some doubt in crd.unproven
	finding := {"object": crd.name, "msg": doubt.message, "fix": doubt.fix}
}

_grant_get([plural, group]) := sprintf(
	"Grant the gate this rule:\n  - apiGroups: [%q]\n    resources: [%q]\n    verbs: [\"get\"]",
	[group, plural],
)

_converts_anew(crd) if crd.live.storage != crd.next.storage

_converts_anew(crd) if crd.objects.unconverted > 0

_converts_anew(crd) if crd.conversion.reconfigured

_converts_anew(crd) if {
	some version in crd.next.served
	not version in crd.live.served
}

_check_afterwards(crd) := sprintf("After the sync, check that this works:\n  kubectl get %s -A", [lib.quote(crd.name)])

_split(resource) := [parts[0], concat(".", array.slice(parts, 1, count(parts)))] if parts := split(resource, ".")
