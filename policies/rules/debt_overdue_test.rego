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

_findings(changes) := findings if {
	findings := debt_overdue.deny with input as {"debts": [object.union(_debt, changes)]}
}

test_an_overdue_debt_blocks if {
	some finding in _findings({})
	finding.msg == "ana changed this in an emergency: INC-1\nThis sync lacks:\nspec.replicas\nIt was due at 2026-01-02T00:00:00Z."
	contains(finding.fix, "kubectl glassgate write-back -n shop deployment/checkout --source DIR")
}

test_a_sync_that_pays_passes if _findings({"paid": true}) == set()

test_a_debt_in_time_passes if _findings({"overdue": false}) == set()

test_the_fix_is_the_pull_request if {
	some finding in _findings({"pullRequest": "https://git.example/pulls/1"})
	startswith(finding.fix, "Merge https://git.example/pulls/1\n")
}

test_a_secret_can_only_be_discarded if {
	some finding in _findings({"object": {"group": "", "kind": "Secret"}})
	contains(finding.fix, "discard")
	not contains(finding.fix, "write-back")
}

test_a_deletion_is_told_as_one if {
	some finding in _findings({"operation": "Delete", "unpaid": []})
	startswith(finding.msg, "ana deleted this in an emergency: INC-1\nThis sync still declares it.")
}
