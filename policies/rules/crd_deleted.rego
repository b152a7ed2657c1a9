# METADATA
# title: A CRD with objects is deleted
# description: |
#   Deleting a CRD deletes all its objects. The rule blocks if a CRD that has objects is pruned, or is
#   made anew because it is a hook. It also blocks if a CRD that the sync holds or uses is terminating.
#   `Replace=true,Force=true` does no harm: Argo CD updates a CRD in place.
package glassgate.rules.crd_deleted

import data.glassgate.lib

deny contains finding if {
	some crd in input.crds
	crd.action == "delete"
	finding := {
		"object": crd.name,
		"msg": sprintf("This sync deletes the CRD, and with it %s.", [_victims(crd)]),
		"fix": sprintf(
			"Keep the CRD in Git, or save the objects and delete them first:\n  kubectl get %s -A -o yaml > saved.yaml",
			[lib.quote(crd.name)],
		),
	}
}

deny contains finding if {
	some crd in input.crds
	crd.action == "recreate"
	finding := {
		"object": crd.name,
		"msg": sprintf("This sync makes the CRD anew as a hook, which deletes %s.", [_victims(crd)]),
		"fix": "Apply it as an ordinary resource, in an early sync wave.",
	}
}

deny contains finding if {
	some crd in input.crds
	crd.terminating
	crd.action != "delete"
	finding := {
		"object": crd.name,
		"msg": "The CRD is terminating: its objects are being deleted, and what this sync applies would go too.",
		"fix": sprintf(
			"Save what is left, let the deletion finish, then sync again:\n  %s\n  %s",
			[
				sprintf("kubectl get %s -A -o yaml > saved.yaml", [lib.quote(crd.name)]),
				sprintf("kubectl wait --for=delete crd %s", [lib.quote(crd.name)]),
			],
		),
	}
}

_victims(crd) := "objects that could not be counted" if {
	crd.objects.error != ""
} else := lib.counted(crd.objects.count, "live object") if {
	crd.objects.count > 0
}
