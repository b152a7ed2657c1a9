package policies

// Sync describes the Argo CD operation that the gate runs in.
type Sync struct {
	// The Application's name.
	Application string `json:"application"`
}

// Debt is what is live on one object because of emergencies, and not yet in Git.
type Debt struct {
	// The object that it is about.
	Object Reference `json:"object"`
}
