package glassgate.rules.data_loss_test

import data.glassgate.rules.data_loss as rule

_base := {
	"name": "widgets.example.com",
	"objects": {
		"count": 1204,
		"lost": [{
			"version": "v1",
			"field": "spec.size",
			"message": "",
			"count": 3,
			"names": ["shop/a"],
		}],
	},
}

test_lost if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "3 of 1,204 live objects would lose spec.size")
}

test_names_are_cut_short if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "shop/a and 2 more")
}

test_fix_names_an_object if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.fix, "kubectl -n shop get widgets.example.com a -o yaml")
}

test_nothing_lost if {
	changed := object.union(_base, {"objects": {"lost": []}})
	rule.deny == set() with input.crds as [changed]
}
