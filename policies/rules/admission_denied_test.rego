package glassgate.rules.admission_denied_test

import data.glassgate.rules.admission_denied as rule

_resource(outcome) := {"id": "Pod/shop/a", "dryRun": {"outcome": outcome, "message": "no root", "doubt": ""}}

test_denied if {
	some finding in rule.deny with input.resources as [_resource("denied")]
	contains(finding.msg, "no root")
}

test_unproven if {
	rule.deny == set() with input.resources as [_resource("unproven")]
}

test_no_dry_run if {
	rule.deny == set() with input.resources as [{"id": "Pod/shop/a"}]
}
