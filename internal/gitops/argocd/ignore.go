package argocd

// IgnoreDifference names fields that an Application does not compare with Git.
type IgnoreDifference struct {
	// Group and Kind are patterns. An empty Name or Namespace means any.
	Group        string   `json:"group,omitempty"`
	Kind         string   `json:"kind"`
	Name         string   `json:"name,omitempty"`
	Namespace    string   `json:"namespace,omitempty"`
	JSONPointers []string `json:"jsonPointers,omitempty"`
}
