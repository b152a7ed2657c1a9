// Package gatetrial marks the gate's dry runs, so that glassgate's own webhooks
// let them by. The gate asks on behalf of a sync, whoever runs it, and has seen
// the whole of that sync. A dry run stores nothing, so the mark opens nothing.
package gatetrial

// Annotation is on each object that the gate sends.
const Annotation = "glassgate.dev/gate-dry-run"
