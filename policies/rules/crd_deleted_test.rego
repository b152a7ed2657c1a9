package glassgate.rules.crd_deleted_test

import data.glassgate.rules.crd_deleted as rule

_base := {
	"name": "widgets.example.com",
	"action": "delete",
	"objects": {"count": 2, "error": ""},
}

test_pruned if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "2 live objects")
}

test_made_anew if {
	changed := object.union(_base, {"action": "recreate"})
	some finding in rule.deny with input.crds as [changed]
	contains(finding.msg, "as a hook")
}

test_terminating if {
	changed := object.union(_base, {"action": "use", "terminating": true})
	some finding in rule.deny with input.crds as [changed]
	contains(finding.msg, "terminating")
}

test_uncounted if {
	changed := object.union(_base, {"objects": {"count": 0, "error": "refused"}})
	some finding in rule.deny with input.crds as [changed]
	contains(finding.msg, "could not be counted")
}

test_empty if {
	changed := object.union(_base, {"objects": {"count": 0}})
	rule.deny == set() with input.crds as [changed]
}
