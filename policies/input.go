package policies

// Input is everything that a rule can know. The comments on these types are
// the source of input.schema.json and docs/reference/input.md.
type Input struct {
	// The objects to be applied, with namespaces filled in and Secret values blanked.
	Manifests []map[string]any `json:"manifests"`
	// What the gate found out about each manifest, in the same order.
	Resources []Resource `json:"resources"`
	// The CRDs that the sync holds, deletes, or applies objects of, sorted by name.
	CRDs []CRD `json:"crds"`
	// The live objects that the sync will delete.
	Pruned []Reference `json:"pruned"`
	// The cluster that the sync goes to.
	Cluster Cluster `json:"cluster"`
	// The Argo CD sync. It is absent outside Argo CD.
	Sync *Sync `json:"sync,omitempty"`
	// The Application's open debts.
	Debts []Debt `json:"debts"`
}

// Cluster describes the destination.
type Cluster struct {
	// Its Kubernetes release, such as "1.34". Offline it is the target version, or "".
	Version string `json:"version"`
	// The release named by --target-version, or "".
	TargetVersion string `json:"targetVersion"`
	// Where the facts come from: "live", "snapshot" or "offline".
	Source string `json:"source"`
	// When the snapshot was taken, in RFC 3339, or "".
	SnapshotTime string `json:"snapshotTime"`
}

// Reference names an object.
type Reference struct {
	// The API group, or "" for the core group.
	Group string `json:"group"`
	// The kind.
	Kind string `json:"kind"`
	// The namespace, or "" for a cluster-scoped object.
	Namespace string `json:"namespace"`
	// The name.
	Name string `json:"name"`
}

// ID is how findings and waivers name the object: Kind/namespace/name,
// Kind/name, or the bare name of a CRD.
func (r Reference) ID() string {
	switch {
	case r.Kind == "CustomResourceDefinition":
		return r.Name
	case r.Namespace == "":
		return r.Kind + "/" + r.Name
	}
	return r.Kind + "/" + r.Namespace + "/" + r.Name
}

// Resource holds the facts about one manifest.
type Resource struct {
	// The name that findings and waivers use: Kind/namespace/name, Kind/name, or a CRD's bare name.
	ID string `json:"id"`
	Reference
	// The manifest's apiVersion.
	APIVersion string `json:"apiVersion"`
	// The file it came from, or "".
	File string `json:"file"`
	// Its first line in that file, or 0.
	Line int `json:"line"`
	// How it will be applied.
	Apply Apply `json:"apply"`
	// Whether its apiVersion and kind are served once this sync's CRDs are in.
	Served bool `json:"served"`
	// The apiVersions at which its kind is served then.
	ServedAs []string `json:"servedAs"`
	// Set if its version is deprecated, or has a known end.
	Deprecation *Deprecation `json:"deprecation,omitempty"`
	// The size of its annotations once applied, with the copy that client-side apply adds.
	AnnotationBytes int `json:"annotationBytes"`
	// For a CRD or a custom resource, about how large it will be in etcd. Otherwise 0.
	StoredBytes int `json:"storedBytes"`
	// The same for its live object, or 0.
	LiveBytes int `json:"liveBytes"`
	// Why it is invalid: a custom resource under the CRD that it will meet, or any kind in a dry run.
	Invalid []Problem `json:"invalid"`
	// Faults that the live object has already, and that the API server lets it keep.
	AlreadyInvalid []Problem `json:"alreadyInvalid"`
	// Fields that its version's schema lacks.
	UnknownFields []string `json:"unknownFields"`
	// The same for a built-in kind, where the sync would drop them and go on.
	DroppedFields []string `json:"droppedFields"`
	// Why server-side apply cannot merge it with the live object.
	Unmergeable []Problem `json:"unmergeable"`
	// Fields that its version has, but that the storage version would prune.
	UnstoredFields []string `json:"unstoredFields"`
	// Changes to the live object that the API server does not allow.
	Immutable []Problem `json:"immutable"`
	// The API resource, such as "deployments.apps", if the gate needed the live object and may not read it. Otherwise "".
	Unreadable string `json:"unreadable"`
	// Whether its kind comes only with a CRD of a later wave or phase.
	BeforeItsCRD bool `json:"beforeItsCRD"`
	// What a server-side dry run gave. It is absent if none was made.
	DryRun *DryRun `json:"dryRun,omitempty"`
	// What else the gate could not prove of it.
	Unproven []Doubt `json:"unproven"`
}

// DryRun is the API server's answer to a dry run of one manifest.
type DryRun struct {
	// "accepted", "invalid" (the other facts say why), "denied" by admission, or "unproven".
	Outcome string `json:"outcome"`
	// For the last two, what the API server said.
	Message string `json:"message"`
	// For "unproven", why the sync may fare otherwise.
	Doubt string `json:"doubt"`
}

// Doubt is something that the gate could not prove.
type Doubt struct {
	// What is unknown, and why.
	Message string `json:"message"`
	// How to find out.
	Fix string `json:"fix"`
}

// Apply is the sync's options together with a manifest's own annotations.
type Apply struct {
	// Server-side apply.
	ServerSide bool `json:"serverSide"`
	// Replace=true: the object is updated whole, not patched.
	Replace bool `json:"replace"`
	// Force=true: the object may be deleted and made anew.
	Force bool `json:"force"`
	// It is an Argo CD or Helm hook, which is made anew each time.
	Hook bool `json:"hook"`
	// Validate=false: unknown fields are dropped, not refused.
	SkipValidation bool `json:"skipValidation"`
	// SkipDryRunOnMissingResource=true: its kind is expected to appear during the sync.
	AllowMissingKind bool `json:"allowMissingKind"`
	// The field manager that applies it, or "" if the gate is to guess. It is "argocd-controller" under Argo CD.
	Manager string `json:"manager"`
}

// Deprecation says when an API version ends.
type Deprecation struct {
	// The Kubernetes release that deprecates it, or "" for a CRD's version.
	Since string `json:"since"`
	// The Kubernetes release that removes it, or "".
	RemovedIn string `json:"removedIn"`
	// The apiVersion to move to, or "".
	Replacement string `json:"replacement"`
	// A CRD's own deprecationWarning, or "".
	Warning string `json:"warning"`
}

// Problem is a fault in one field.
type Problem struct {
	// The path of the field, or "" for the whole object.
	Field string `json:"field"`
	// What is wrong with it.
	Message string `json:"message"`
}

// CRD holds the facts about one CustomResourceDefinition.
type CRD struct {
	// Its name, such as "widgets.example.com".
	Name string `json:"name"`
	// The API group of its objects.
	Group string `json:"group"`
	// Their kind.
	Kind string `json:"kind"`
	// What the sync does: "create", "update", "keep" (holds it unchanged), "recreate", "delete", or "use" (only applies objects of it).
	Action string `json:"action"`
	// The CRD in the cluster. It is absent if there is none.
	Live *Definition `json:"live,omitempty"`
	// The CRD after the sync. It is absent if the sync deletes it.
	Next *Definition `json:"next,omitempty"`
	// The live status.storedVersions.
	StoredVersions []string `json:"storedVersions"`
	// Whether the live CRD is being deleted.
	Terminating bool `json:"terminating"`
	// Why the API server would refuse the new CRD, or not accept its names.
	Rejections []Problem `json:"rejections"`
	// How the schemas and subresources differ.
	Changes []Change `json:"changes"`
	// The state of its conversion webhook.
	Conversion Conversion `json:"conversion"`
	// How many of its objects the sync applies.
	Applied int `json:"applied"`
	// What becomes of its live objects. They are examined only for "update", and counted for "recreate" and "delete".
	Objects Objects `json:"objects"`
	// Other Applications' manifests at versions that the sync stops serving, by version and deployer. Only Argo CD can tell.
	Users []Group `json:"users"`
	// What else the gate could not prove of it.
	Unproven []Doubt `json:"unproven"`
}

// Definition sums up a CRD's spec.
type Definition struct {
	// All versions in spec.versions.
	Versions []string `json:"versions"`
	// The served ones.
	Served []string `json:"served"`
	// The storage version.
	Storage string `json:"storage"`
	// Whether a webhook converts between them.
	Webhook bool `json:"webhook"`
}

// Change is one difference between the live CRD and the next.
type Change struct {
	// "removed", "tightened", "default", "listType" or "subresource".
	Type string `json:"type"`
	// The version that has the change.
	Version string `json:"version"`
	// The path of the field, with [*] for any list item and * for any map key.
	Field string `json:"field"`
	// The change in words.
	Message string `json:"message"`
}

// Conversion describes a conversion webhook.
type Conversion struct {
	// The API server's error if the live webhook fails, or "".
	Error string `json:"error"`
	// Whether the CRD changes, and its live webhook was not tried for want of the right to get an object.
	Untried bool `json:"untried"`
	// The namespace/name of the next CRD's webhook Service, or "".
	Service string `json:"service"`
	// Whether that Service is neither in the cluster nor in the sync.
	ServiceMissing bool `json:"serviceMissing"`
	// The port that the webhook is called on, if that Service lacks it. Otherwise 0.
	MissingPort int `json:"missingPort"`
	// Whether the sync changes spec.conversion.
	Reconfigured bool `json:"reconfigured"`
	// The ids of manifests that create or change the webhook's Service, endpoints or workload.
	Repairs []string `json:"repairs"`
}

// Objects sums up the live objects of a CRD. Each list holds at most 200 groups.
type Objects struct {
	// How many there are.
	Count int `json:"count"`
	// Why they could not all be read, or "".
	Error string `json:"error"`
	// A version at which some are stored although the live CRD lacks it, or "".
	StrandedVersion string `json:"strandedVersion"`
	// How many are next used at a version that only the new webhook can produce.
	Unconverted int `json:"unconverted"`
	// Values outside status that would be pruned.
	Lost []Group `json:"lost"`
	// Faults outside status in objects that were valid before.
	Invalid []Group `json:"invalid"`
	// Faults in objects that were invalid before.
	AlreadyInvalid []Group `json:"alreadyInvalid"`
	// Values in status that would be pruned or become invalid.
	Status []Group `json:"status"`
	// Entries in managedFields at versions that the next CRD does not serve.
	Managers []Group `json:"managers"`
	// Why objects that are applied server-side, and not by this sync, could no longer be.
	Unmergeable []Group `json:"unmergeable"`
	// How many have values that the snapshot hides, and so were not validated.
	Hidden int `json:"hidden"`
	// If the sync stops serving a version, the objects of each Helm release.
	Releases []Group `json:"releases"`
	// If it does, the objects that each Argo CD Application tracks and this sync lacks, by the version last applied.
	Applications []Group `json:"applications"`
	// Objects of any kind whose ownerReferences name such a version. Each name begins with the kind.
	Dependants []Group `json:"dependants"`
	// Whether some kinds could not be searched for those.
	MoreDependants bool `json:"moreDependants"`
}

// Group is a set of live objects that have one thing in common.
type Group struct {
	// The version concerned.
	Version string `json:"version"`
	// The path of the field, with [*] for any list item, or "".
	Field string `json:"field"`
	// The fault, or "" for a value that is pruned.
	Message string `json:"message"`
	// The field manager, or "".
	Manager string `json:"manager"`
	// The Helm release or the Application that deploys them, or "".
	Deployer string `json:"deployer"`
	// How many objects there are.
	Count int `json:"count"`
	// The first 20 in order, as namespace/name or name.
	Names []string `json:"names"`
}
