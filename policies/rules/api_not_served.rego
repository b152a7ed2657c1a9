# METADATA
# title: A manifest's API is not served
# description: |
#   The `apiVersion` and kind of a manifest will not be served once the CRDs of this sync are in,
#   or only a CRD of a later wave serves them.
#   If the kind is unknown and the manifest has the sync option `SkipDryRunOnMissingResource=true`,
#   this is only a warning: something else is expected to install it during the sync.
package glassgate.rules.api_not_served

deny contains _finding(resource) if {
	some resource in input.resources
	resource.served == false
	not _expected(resource)
}

deny contains finding if {
	some resource in input.resources
	resource.beforeItsCRD
	finding := {
		"object": resource.id,
		"msg": sprintf("It is applied before the CRD that serves %s at %s.", [resource.kind, resource.apiVersion]),
		"fix": "Put it in the CRD's phase and wave, or a later one, with argocd.argoproj.io/sync-wave.",
	}
}

warn contains _finding(resource) if {
	some resource in input.resources
	resource.served == false
	_expected(resource)
}

_expected(resource) if {
	resource.apply.allowMissingKind
	resource.servedAs == []
}

_finding(resource) := {
	"object": resource.id,
	"msg": sprintf("The cluster will not serve %s at %s.%s", [resource.kind, resource.apiVersion, _removal(resource)]),
	"fix": _fix(resource),
}

_removal(resource) := sprintf(" Kubernetes %s removes it.", [resource.deprecation.removedIn]) if {
	resource.deprecation.removedIn != ""
} else := ""

_fix(resource) := sprintf("Move the manifest to %s.", [concat(" or ", resource.servedAs)]) if {
	resource.servedAs != []
} else := sprintf("Move the manifest to %s.", [resource.deprecation.replacement]) if {
	resource.deprecation.replacement != ""
} else := "Remove the manifest: no other version replaces it." if {
	resource.deprecation.removedIn != ""
} else := "Check the spelling, and install its CRD first or in this sync."
