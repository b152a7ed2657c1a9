# METADATA
# title: The emergency annotation is in Git
# description: |
#   A manifest has the annotation `glassgate.dev/emergency`. It belongs to one incident on the live
#   object, and usually gets into Git by copying that object.
package glassgate.rules.emergency_annotation_in_git

deny contains finding if {
	some manifest in input.manifests
	"glassgate.dev/emergency" in object.keys(_annotations(manifest))
	finding := {
		"object": manifest,
		"msg": "It has the annotation glassgate.dev/emergency, which is for live objects only.",
		"fix": "Remove the annotation from the manifest, and keep the change itself.",
	}
}

_annotations(manifest) := manifest.metadata.annotations if is_object(manifest.metadata.annotations)
