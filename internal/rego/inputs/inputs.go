// Package inputs has the JSON Schemas of the inputs of emergency and drift policies.
// They make a misspelt field an error, and not a rule that never fires.
package inputs

import _ "embed" // for the schemas

// The packages that such policies are written in.
const (
	EmergencyPackage = "glassgate.emergency"
	DriftPackage     = "glassgate.drift"
)

// The schemas.
var (
	//go:embed emergency.schema.json
	Emergency []byte
	//go:embed drift.schema.json
	Drift []byte
)
