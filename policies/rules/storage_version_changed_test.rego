package glassgate.rules.storage_version_changed_test

import data.glassgate.rules.storage_version_changed as rule

_base := {
	"name": "widgets.example.com",
	"action": "update",
	"storedVersions": ["v1"],
	"live": {"storage": "v1"},
	"next": {"storage": "v1"},
}

test_same if {
	rule.warn == set() with input.crds as [_base]
}

test_moves if {
	changed := object.union(_base, {"next": {"storage": "v2"}})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "from v1 to v2")
}

test_several if {
	changed := object.union(_base, {"storedVersions": ["v1beta1", "v1"]})
	some finding in rule.warn with input.crds as [changed]
	contains(finding.msg, "v1beta1, v1")
}
