package glassgate.rules.not_provable_test

import data.glassgate.rules.not_provable as rule

_base := {
	"name": "widgets.example.com",
	"action": "update",
	"live": {"storage": "v1", "served": ["v1"]},
	"next": {"storage": "v1", "served": ["v1"], "webhook": true},
	"objects": {"count": 2, "error": ""},
	"conversion": {"error": "", "repairs": []},
}

test_nothing_hidden if {
	rule.warn == set() with input.crds as [_base]
}

test_storage_moves if {
	changed := object.union(_base, {"next": {"storage": "v2"}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "convert 2 live objects")
}

test_no_objects if {
	changed := object.union(_base, {"next": {"storage": "v2"}, "objects": {"count": 0}})
	rule.warn == set() with input.crds as [changed]
}

test_repair if {
	changed := object.union(_base, {"conversion": {"error": "refused", "repairs": ["Service/ops/hook"]}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "Service/ops/hook")
}

test_webhook_untried if {
	changed := object.union(_base, {"conversion": {"untried": true}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.fix, `resources: ["widgets"]`)
}

test_objects_unread if {
	changed := object.union(_base, {"objects": {"error": "refused"}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "not all checked")
}
