package glassgate.rules.immutable_field_test

import data.glassgate.rules.immutable_field as rule

_base := {
	"id": "Job/shop/a",
	"immutable": [{"field": "spec.size", "message": "too large"}],
	"apply": {},
}

test_changed if {
	some finding in rule.deny with input.resources as [_base]
	contains(finding.msg, "spec.size")
}

test_hook if {
	changed := object.union(_base, {"apply": {"hook": true}})
	rule.deny == set() with input.resources as [changed]
}

test_replace_alone if {
	changed := object.union(_base, {"apply": {"replace": true}})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.msg, "unless the sync is forced")
}

test_replace_by_force if {
	changed := object.union(_base, {"apply": {"replace": true, "force": true}})
	rule.deny == set() with input.resources as [changed]
}

test_force_does_nothing_server_side if {
	changed := object.union(_base, {"apply": {"serverSide": true, "force": true}})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.msg, "spec.size")
}
