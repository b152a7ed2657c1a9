package glassgate.rules.manifest_invalid_test

import data.glassgate.rules.manifest_invalid as rule

_base := {
	"id": "Widget/shop/a",
	"kind": "Widget",
	"apiVersion": "example.com/v1",
	"invalid": [],
	"unknownFields": [],
}

test_valid if {
	rule.deny == set() with input.resources as [_base]
}

test_invalid if {
	changed := object.union(_base, {"invalid": [{"field": "spec.size", "message": "too large"}]})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.msg, "spec.size: too large")
}

test_unknown_field if {
	changed := object.union(_base, {"unknownFields": ["spec.sise"]})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.msg, "spec.sise")
}

test_without_validation if {
	changed := object.union(_base, {"unknownFields": ["spec.sise"], "apply": {"skipValidation": true}})
	some finding in rule.warn with input.resources as [changed]
	contains(finding.msg, "spec.sise")
}
