# METADATA
# title: The conversion webhook is missing or failing
# description: |
#   The API server cannot convert the objects of a CRD that the sync holds or uses, or the new CRD
#   names a Service, or a port of one, that will not be there. It does not block a sync that may
#   bring the repair: one that changes `spec.conversion`, or creates or changes the Service, its
#   endpoints or a workload behind it. `not-provable` warns about that one. A missing Service or
#   port is only a warning while the CRD is new or has no objects, and the sync applies none.
package glassgate.rules.conversion_unavailable

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	crd.conversion.error != ""
	crd.next.webhook
	not crd.conversion.reconfigured
	not _absent(crd.conversion)
	crd.conversion.repairs == []
	finding := {
		"object": crd.name,
		"msg": sprintf("Its conversion webhook fails, and nothing in this sync repairs it:\n%s", [crd.conversion.error]),
		"fix": sprintf(
			"Bring the webhook back, or add its repair to this sync. To see where the API server calls it:\n  %s",
			[sprintf("kubectl get crd %s -o 'jsonpath={.spec.conversion.webhook.clientConfig}'", [lib.quote(crd.name)])],
		),
	}
}

deny contains _missing(crd) if {
	some crd in input.crds
	_needed(crd)
}

warn contains _missing(crd) if {
	some crd in input.crds
	not _needed(crd)
}

_needed(crd) if crd.objects.count + crd.applied > 0

_needed(crd) if crd.conversion.error != ""

_missing(crd) := {
	"object": crd.name,
	"msg": sprintf("Its conversion webhook's Service, %s, %s.", [crd.conversion.service, _absent(crd.conversion)]),
	"fix": "Install the webhook first or in this sync, or correct spec.conversion.webhook.clientConfig.service.",
}

_absent(conversion) := "is neither in the cluster nor in this sync" if {
	conversion.serviceMissing
} else := sprintf("has no port %d", [conversion.missingPort]) if {
	conversion.missingPort > 0
}
