# METADATA
# title: The risk of drift
# description: |
#   Sorts the differences of one object by rule and severity. A team's own files
#   in this package can define severity, is_security and is_controller.
package glassgate.drift

# METADATA
# description: What the plugin asks for.
# entrypoint: true
judgement["assessments"] := assessments

judgement["late"] := out_of_sync

# METADATA
# description: The rule, source and severity of each difference, in their order.
assessments := [assess(difference) | some difference in input.differences]

assess(difference) := {"rule": rule, "source": source(difference), "severity": graded(difference, rule)} if {
	rule := rule_for(difference)
}

# A team's own severity for a difference under a rule: block, warn, info or ignore.
default severity(_, _) := "" # regal ignore:argument-always-wildcard

graded(difference, rule) := own if {
	own := severity(difference, rule)
	own != ""
} else := usual_severity[rule]

usual_severity := {
	"api-version": "block",
	"served-versions": "block",
	"security-setting": "block",
	"boolean": "block",
	"missing": "block",
	"storage-version": "warn",
	"changed": "warn",
	"out-of-sync": "warn",
	"unknown": "warn",
	"autoscaled": "info",
	"controller-owned": "info",
	"default": "info",
	"ignored": "info",
	"per-node": "info",
	"reordered": "info",
	"within-tolerance": "info",
	"extra": "info",
}

# The first that fits wins. A field manager's name is the writer's own choice, so
# it does not excuse a security setting that Git declares.
rule_for(difference) := difference.change if {
	difference.change in {"api-version", "served-versions", "storage-version"}
} else := "default" if {
	is_default(difference)
} else := "autoscaled" if {
	difference.autoscaler
} else := "per-node" if {
	is_per_node(difference)
} else := "unknown" if {
	difference.change == "split"
} else := "reordered" if {
	is_harmless_order(difference)
} else := "ignored" if {
	difference.ignored
} else := "security-setting" if {
	is_security(difference)
	not added_by_controller(difference)
} else := "missing" if {
	difference.change == "missing"
} else := "controller-owned" if {
	source(difference) == "controller"
} else := "boolean" if {
	is_switch(difference)
} else := "extra" if {
	difference.change == "extra"
} else := "within-tolerance" if {
	is_tolerated(difference)
} else := "changed"

# METADATA
# description: How long an object with no debt has differed, if that is more than two sync periods.
out_of_sync := {"severity": graded(oldest.difference, "out-of-sync"), "seconds": oldest.seconds} if {
	input.object.debt == "none"
	not input.object.pool
	oldest := max([[seconds, {"seconds": seconds, "difference": difference}] |
		some i, difference in input.differences
		assessments[i].severity in {"block", "warn"}
		seconds := (time.parse_rfc3339_ns(input.now) - time.parse_rfc3339_ns(since(difference))) / 1e9
	])[1]
	oldest.seconds > 2 * input.syncPeriodSeconds
}

# Nothing records when a difference began. It is at least as old as a person's
# write, or as the commit that a value of the GitOps controller's is behind.
since(difference) := difference.manager.time if source(difference) == "person"

since(difference) := input.object.committed if source(difference) == "git"
