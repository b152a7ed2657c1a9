package glassgate.rules.crd_rejected_test

import data.glassgate.rules.crd_rejected as rule

_base := {
	"name": "widgets.example.com",
	"rejections": [{"field": "spec.size", "message": "too large"}],
}

test_rejected if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "spec.size: too large")
}

test_accepted if {
	changed := object.union(_base, {"rejections": []})
	rule.deny == set() with input.crds as [changed]
}
