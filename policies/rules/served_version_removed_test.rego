package glassgate.rules.served_version_removed_test

import data.glassgate.rules.served_version_removed as rule

_base := {
	"name": "widgets.example.com",
	"action": "update",
	"live": {"served": ["v1", "v2"]},
	"next": {"served": ["v2"]},
	"objects": {"managers": []},
}

test_unused if {
	some finding in rule.warn with input.crds as [_base]
	contains(finding.msg, "No field manager")
}

test_used if {
	changed := object.union(_base, {"objects": {"managers": [{
		"version": "v1",
		"field": "spec.size",
		"message": "",
		"count": 1,
		"names": ["shop/a"],
		"manager": "operator",
	}]}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "operator: shop/a")
}

test_kept if {
	changed := object.union(_base, {"next": {"served": ["v1", "v2"]}})
	rule.warn == set() with input.crds as [changed]
}

test_other_users if {
	group := {"version": "v1", "deployer": "shop/web", "count": 1, "names": ["shop/a"]}
	changed := object.union(_base, {"objects": {"applications": [group], "releases": [group], "dependants": [group]}})
	some finding in rule.warn with input.crds as [changed]
	every text in ["These Applications", "helm get manifest", "ownerReferences", "shop/web: shop/a"] {
		contains(finding.msg, text)
	}
}
