# METADATA
# title: The Application was edited during its sync
# description: |
#   The Application's sources changed after this sync began. The sync applies the old sources, and
#   Argo CD renders only the new ones, so the gate has checked those. Failing would not help, because
#   each retry keeps the old sources. Make this rule block if you prefer those retries.
package glassgate.rules.application_edited

warn contains finding if {
	input.sync.edited
	finding := {
		"object": sprintf("Application/%s", [input.sync.application]),
		"msg": "Its sources were edited after this sync began. The sync applies the old ones, but the gate saw the new ones.",
		"fix": "Nothing, if the old sources were sound. The next sync has the new ones, and is checked in full.",
	}
}
