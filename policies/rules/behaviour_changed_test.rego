package glassgate.rules.behaviour_changed_test

import data.glassgate.rules.behaviour_changed as rule

_base := {
	"name": "widgets.example.com",
	"changes": [{
		"type": "default",
		"version": "v1",
		"field": "spec.size",
		"message": "defaults to 3",
	}],
}

test_default if {
	some finding in rule.warn with input.crds as [_base]
	contains(finding.msg, "spec.size defaults to 3")
}

test_removal_is_not_behaviour if {
	changed := object.union(_base, {"changes": [{
		"type": "removed",
		"version": "v1",
		"field": "spec.size",
		"message": "is removed",
	}]})
	rule.warn == set() with input.crds as [changed]
}
