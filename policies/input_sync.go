package policies

// Sync describes the Argo CD operation that the gate runs in, or that `scan` foresees.
type Sync struct {
	// The Application, as the argocd command takes it: NAME, or NAMESPACE/NAME outside Argo CD's namespace.
	Application string `json:"application"`
	// The Application's labels.
	Labels map[string]string `json:"labels"`
	// Its project.
	Project string `json:"project"`
	// The namespace of its destination.
	Namespace string `json:"namespace"`
	// The commit or chart version of each source, in order. A local sync has none.
	Revisions []string `json:"revisions"`
	// Whether the manifests were sent from someone's machine, and are not from Git.
	Local bool `json:"local"`
	// Whether the Application's sources were edited after the sync began. The manifests are then those of the new sources.
	Edited bool `json:"edited"`
	// Whether Argo CD started the sync by itself.
	Automated bool `json:"automated"`
	// The Argo CD user who started it, or "".
	StartedBy string `json:"startedBy"`
	// Whether the Application has automated self-heal.
	SelfHeal bool `json:"selfHeal"`
	// The sync windows that a manual sync is passing: active deny windows, or allow windows of which none is active.
	OverriddenWindows []Window `json:"overriddenWindows"`
	// How many live objects the Application has before the sync, hooks aside.
	LiveObjects int `json:"liveObjects"`
	// The objects in input.pruned that Argo CD deletes only once a person confirms it (Prune=confirm).
	PrunedOnConfirmation []Reference `json:"prunedOnConfirmation"`
	// The value of --max-prune-percent.
	MaxPrunePercent int `json:"maxPrunePercent"`
	// The namespaces in which the gate may not read debts.
	DebtsUnreadable []string `json:"debtsUnreadable"`
}

// Window is a sync window of an Argo CD project.
type Window struct {
	// "allow" or "deny".
	Kind string `json:"kind"`
	// When it starts, in cron's format.
	Schedule string `json:"schedule"`
	// How long it lasts, such as "8h".
	Duration string `json:"duration"`
}

// Debt is what is live on one object because of emergencies, and not yet in Git.
type Debt struct {
	// The object that it is about.
	Object Reference `json:"object"`
	// The arguments that name it to `kubectl glassgate`, quoted for a shell.
	Arguments string `json:"arguments"`
	// What the emergencies did to the object: "Create", "Update" or "Delete".
	Operation string `json:"operation"`
	// Who made the changes.
	People []string `json:"people"`
	// The reasons that they gave, oldest first.
	Reasons []string `json:"reasons"`
	// When it becomes overdue, in RFC 3339, or "".
	Deadline string `json:"deadline"`
	// Whether that time has passed.
	Overdue bool `json:"overdue"`
	// The address of its pull request, or "".
	PullRequest string `json:"pullRequest"`
	// Whether this sync ends it, by bringing the emergency's values or newer ones.
	Paid bool `json:"paid"`
	// For an "Update", the paths of the fields that this sync leaves owed.
	Unpaid []string `json:"unpaid"`
}
