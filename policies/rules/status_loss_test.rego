package glassgate.rules.status_loss_test

import data.glassgate.rules.status_loss as rule

_base := {
	"name": "widgets.example.com",
	"objects": {"status": [{
		"version": "v1",
		"field": "status.phase",
		"message": "",
		"count": 1,
		"names": ["shop/a"],
	}]},
}

test_pruned if {
	some finding in rule.warn with input.crds as [_base]
	contains(finding.msg, "status.phase would be pruned from shop/a")
}

test_kept if {
	changed := object.union(_base, {"objects": {"status": []}})
	rule.warn == set() with input.crds as [changed]
}
