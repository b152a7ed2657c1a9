package glassgate.rules.live_object_invalid_test

import data.glassgate.rules.live_object_invalid as rule

_base := {
	"name": "widgets.example.com",
	"objects": {
		"count": 1,
		"invalid": [{
			"version": "v1",
			"field": "spec.size",
			"message": "too large",
			"count": 1,
			"names": ["a"],
		}],
	},
}

test_invalid if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "spec.size: too large")
}

test_cluster_scoped if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.fix, "kubectl get widgets.example.com a")
}

test_valid if {
	changed := object.union(_base, {"objects": {"invalid": []}})
	rule.deny == set() with input.crds as [changed]
}
