package glassgate.rules.debt_overdue_test

import data.glassgate.rules.debt_overdue

_debt := {
	"object": {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "checkout"},
	"arguments": "-n shop deployment/checkout",
	"operation": "Update",
	"people": ["ana"],
	"reasons": ["INC-1"],
	"deadline": "2026-01-02T00:00:00Z",
	"overdue": true,
	"pullRequest": "",
	"paid": false,
	"unpaid": ["spec.replicas"],
}

_input(debt, changes) := {"debts": [object.union(debt, changes)]}

test_an_overdue_debt_blocks if {
	some finding in debt_overdue.deny with input as _input(_debt, {})
	startswith(finding.msg, "ana changed this in an emergency: INC-1\nThis sync lacks:\nspec.replicas\n")
	endswith(finding.msg, "It was due at 2026-01-02T00:00:00Z.")
	contains(finding.fix, "kubectl glassgate write-back -n shop deployment/checkout --source DIR")
}

test_a_sync_that_pays_passes if {
	debt_overdue.deny == set() with input as _input(_debt, {"paid": true})
}

test_a_debt_in_time_passes if {
	debt_overdue.deny == set() with input as _input(_debt, {"overdue": false})
}

test_the_fix_is_the_pull_request if {
	some finding in debt_overdue.deny with input as _input(_debt, {"pullRequest": "https://git.example/pulls/1"})
	startswith(finding.fix, "Merge https://git.example/pulls/1\n")
}

test_a_secret_can_only_be_discarded if {
	some finding in debt_overdue.deny with input as _input(_debt, {"object": {"group": "", "kind": "Secret"}})
	contains(finding.fix, "discard")
	not contains(finding.fix, "write-back")
}

test_a_deletion_is_told_as_one if {
	some finding in debt_overdue.deny with input as _input(_debt, {"operation": "Delete", "unpaid": []})
	startswith(finding.msg, "ana deleted this in an emergency: INC-1\nThis sync still declares it.")
}
