package glassgate.rules.version_in_use_test

import data.glassgate.rules.version_in_use as rule

test_in_use if {
	user := {"version": "v1", "deployer": "shop", "count": 1, "names": ["shop/a"]}
	some finding in rule.deny with input.crds as [{"name": "widgets.example.com", "users": [user]}]
	contains(finding.msg, "the Application shop has 1 manifest")
}

test_unused if {
	rule.deny == set() with input.crds as [{"name": "widgets.example.com", "users": []}]
}
