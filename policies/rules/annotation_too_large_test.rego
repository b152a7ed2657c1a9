package glassgate.rules.annotation_too_large_test

import data.glassgate.rules.annotation_too_large as rule

_base := {
	"id": "widgets.example.com",
	"annotationBytes": 262145,
	"apply": {"serverSide": false, "replace": false},
}

test_over_the_limit if {
	some finding in rule.deny with input.resources as [_base]
	contains(finding.msg, "262,145 bytes")
}

test_fix_is_server_side if {
	some finding in rule.deny with input.resources as [_base]
	contains(finding.fix, "ServerSideApply=true")
}

test_server_side_already if {
	changed := object.union(_base, {"apply": {"serverSide": true}})
	some finding in rule.deny with input.resources as [changed]
	contains(finding.fix, "Shorten")
}

test_at_the_limit if {
	changed := object.union(_base, {"annotationBytes": 262144})
	rule.deny == set() with input.resources as [changed]
}
