package glassgate.rules.api_not_served_test

import data.glassgate.rules.api_not_served as rule

_base := {
	"id": "Widget/shop/a",
	"kind": "Widget",
	"apiVersion": "example.com/v1",
	"served": false,
	"servedAs": [],
}

test_unknown_kind if {
	some finding in rule.deny with input.resources as [_base]
	contains(finding.fix, "install its CRD")
}

test_other_version if {
	changed := object.union(_base, {"servedAs": ["example.com/v2"]})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.fix, "Move the manifest to example.com/v2")
}

test_removed_for_good if {
	changed := object.union(_base, {"deprecation": {"removedIn": "1.25", "replacement": ""}})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.fix, "Remove the manifest")
}

test_expected_kind_warns if {
	changed := object.union(_base, {"apply": {"allowMissingKind": true}})
	some finding in rule.warn with input.resources as [changed]
	contains(finding.msg, "will not serve")
}

test_expected_kind_does_not_block if {
	changed := object.union(_base, {"apply": {"allowMissingKind": true}})
	rule.deny == set() with input.resources as [changed]
}

test_served if {
	changed := object.union(_base, {"served": true})
	rule.deny == set() with input.resources as [changed]
}
