# METADATA
# title: A person syncs through a sync window
# description: |
#   The sync was started by hand while a deny window is active, or outside all of the Application's
#   allow windows. Argo CD permits that where the window has `manualSync`, and keeps no mark of it.
#   `presync` also writes an audit line, whatever this rule's severity.
package glassgate.rules.sync_window_override

warn contains finding if {
	not input.sync.automated
	some window in input.sync.overriddenWindows
	finding := {
		"object": sprintf("Application/%s", [input.sync.application]),
		"msg": sprintf("%s started this sync %s %s window (%s, for %s).", [
			_person,
			{"deny": "during a", "allow": "outside the"}[window.kind],
			window.kind,
			window.schedule,
			window.duration,
		]),
		"fix": "If it can wait, sync when the project's windows allow it.",
	}
}

default _person := "Someone"

_person := input.sync.startedBy if input.sync.startedBy != ""
