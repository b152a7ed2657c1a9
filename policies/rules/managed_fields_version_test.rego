package glassgate.rules.managed_fields_version_test

import data.glassgate.rules.managed_fields_version as rule

_base := {
	"name": "widgets.example.com",
	"next": {"versions": ["v2"]},
	"objects": {
		"count": 2,
		"managers": [{
			"version": "v1",
			"field": "",
			"message": "",
			"count": 1,
			"names": ["shop/a"],
			"manager": "operator",
		}],
	},
}

test_dropped if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "\"operator\" has managedFields in 1 of 2 live objects")
}

test_unserved_is_not_dropped if {
	changed := object.union(_base, {"next": {"versions": ["v1", "v2"]}})
	rule.deny == set() with input.crds as [changed]
}
