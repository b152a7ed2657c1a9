// Package drift holds the Rego that sets the risk of each difference that
// `kubectl glassgate drift` finds.
package drift

import "embed"

// Rego is the package glassgate.drift.
//
//go:embed drift.rego sources.rego settings.rego
var Rego embed.FS
