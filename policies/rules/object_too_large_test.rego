package glassgate.rules.object_too_large_test

import data.glassgate.rules.object_too_large as rule

_resource(stored, live) := {"id": "widgets.example.com", "storedBytes": stored, "liveBytes": live}

test_too_large if {
	some finding in rule.deny with input.resources as [_resource(1800000, 500)]
	contains(finding.msg, "1,800,000 bytes")
}

test_at_the_limit if {
	rule.deny == set() with input.resources as [_resource(1572864, 0)]
}

test_the_limit_was_raised if {
	rule.deny == set() with input.resources as [_resource(1800000, 1700000)]
}
