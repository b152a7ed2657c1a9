package glassgate.rules.server_side_apply_fails_test

import data.glassgate.rules.server_side_apply_fails as rule

test_manifest if {
	resource := {"id": "Widget/shop/a", "unmergeable": [{"field": "spec.size", "message": "expected string"}]}
	some finding in rule.deny with input.resources as [resource]
	contains(finding.msg, "spec.size: expected string")
}

test_live_objects if {
	group := {"version": "v1", "field": "spec.a", "message": "no", "manager": "flux", "count": 1, "names": ["shop/a"]}
	crd := {"name": "widgets.example.com", "objects": {"count": 2, "unmergeable": [group]}}
	some finding in rule.deny with input.crds as [crd]
	contains(finding.msg, `"flux" could no longer apply 1 of 2 live objects`)
}

test_fits if {
	rule.deny == set() with input.resources as [{"id": "Widget/shop/a", "unmergeable": []}]
}
