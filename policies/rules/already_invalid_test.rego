package glassgate.rules.already_invalid_test

import data.glassgate.rules.already_invalid as rule

_base := {
	"name": "widgets.example.com",
	"objects": {
		"count": 1,
		"alreadyInvalid": [{
			"version": "v1",
			"field": "spec.size",
			"message": "too large",
			"count": 1,
			"names": ["shop/a"],
		}],
	},
}

test_invalid if {
	some finding in rule.warn with input.crds as [_base]
	contains(finding.msg, "spec.size: too large")
}

test_valid if {
	changed := object.union(_base, {"objects": {"alreadyInvalid": []}})
	rule.warn == set() with input.crds as [changed]
}
