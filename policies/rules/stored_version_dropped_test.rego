package glassgate.rules.stored_version_dropped_test

import data.glassgate.rules.stored_version_dropped as rule

_base := {
	"name": "widgets.example.com",
	"action": "update",
	"storedVersions": ["v1", "v2"],
	"live": {"storage": "v2"},
	"next": {"versions": ["v2"], "storage": "v2"},
}

test_dropped if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.msg, "lacks v1")
}

test_fix_is_a_migration if {
	some finding in rule.deny with input.crds as [_base]
	contains(finding.fix, "kubectl glassgate migrate widgets.example.com --yes")
}

test_storage_must_move_first if {
	changed := object.union(_base, {"live": {"storage": "v1"}})
	some finding in rule.deny with input.crds as [changed]
	contains(finding.fix, "First sync a CRD that keeps v1")
}

test_kept if {
	changed := object.union(_base, {"next": {"versions": ["v1", "v2"]}})
	rule.deny == set() with input.crds as [changed]
}

test_objects_stranded if {
	changed := object.union(_base, {"storedVersions": ["v2"], "objects": {"strandedVersion": "v1"}})
	some finding in rule.deny with input.crds as [changed]
	contains(finding.msg, "cannot be read")
}
