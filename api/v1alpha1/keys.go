package v1alpha1

// Keys that users set.
const (
	// LabelMode makes a namespace, or a cluster-scoped object, managed.
	LabelMode = "glassgate.dev/mode"
	// ModeEnforce denies people's writes outside an emergency.
	ModeEnforce = "enforce"
	// ModeWarn allows them, with a warning.
	ModeWarn = "warn"

	// AnnotationEmergency opens an emergency when a write adds or changes it.
	// Its value is the reason.
	AnnotationEmergency = "glassgate.dev/emergency"
)

// Keys that glassgate sets on its own resources.
const (
	// LabelObject holds ObjectReference.ID, and selects the records of one object.
	LabelObject = "glassgate.dev/object"
	// LabelNamespace holds the namespace of the object that a change is about.
	// It is absent for a cluster-scoped object.
	LabelNamespace = "glassgate.dev/namespace"
	// LabelSettled holds the Resolution of a settled change or debt, and is absent
	// from an open one. Unlike status, it survives a restore from backup.
	LabelSettled = "glassgate.dev/settled"
)
