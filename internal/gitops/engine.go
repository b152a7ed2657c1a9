// Package gitops is what glassgate knows of a GitOps engine, such as Argo CD:
// the marks that it leaves on objects, its Applications and manifests as plain
// data, and the Engine interface. It imports no engine and does no I/O.
package gitops
