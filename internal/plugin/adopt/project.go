package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// cluster is a destination's server, its name, or both. In a project they are patterns.
type cluster struct{ server, name string }

func clusterOf(destination any) cluster {
	fields := tree.Mapping(destination)
	return cluster{tree.Text(fields["server"]), tree.Text(fields["name"])}
}

func (c cluster) String() string { return cmp.Or(c.server, c.name) }

func (c cluster) isOwn() bool {
	return strings.TrimSuffix(c.server, "/") == gitops.OwnClusterServer || c.name == gitops.OwnClusterName
}

// isTemplate tells one that a generator fills in from something other than Git.
func (c cluster) isTemplate() bool { return strings.Contains(c.server+c.name, "{{") }

// covers tells whether a project's cluster has a destination's. Only of Argo CD's own are both server and name known.
func (c cluster) covers(other cluster) bool {
	if other.isOwn() {
		other = cluster{gitops.OwnClusterServer, gitops.OwnClusterName}
	}
	return c.server == "*" || c.name == "*" || other.server != "" && matches(c.server, other.server) || other.name != "" && matches(c.name, other.name)
}

// matches reads a project's pattern, in which a leading ! means all others.
func matches(pattern, name string) bool {
	denied, isDenial := strings.CutPrefix(pattern, "!")
	return field.Glob(denied, name) != isDenial
}

// HookKinds are what the hook's chart makes.
var HookKinds = []map[string]any{{"group": "batch", "kind": "Job"}, {"group": "", "kind": "ConfigMap"}}

// allow lets a project's Applications have the hook in a cluster. Its error completes "its project NAME".
func (e *edits) allow(project manifest, in cluster) error {
	spec := tree.Mapping(project.at.Child("spec").In(e.read(project)))
	if err := e.refusal(spec, in); err != nil {
		return err
	}
	missing := map[string][]any{"sourceRepos": e.missingRepository(spec), "destinations": e.missingDestinations(spec, in), "namespaceResourceWhitelist": missingKinds(spec)}
	for _, key := range []string{"sourceRepos", "destinations", "namespaceResourceWhitelist"} {
		// A patch replaces each list that it has, and leaves the others to its base.
		if e.isPatch[project.file] && spec[key] == nil {
			continue
		}
		for _, item := range missing[key] {
			if err := e.add(project, tree.Path{"spec", key}, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// refusal is for what someone has forbidden on purpose, which no addition overrides.
func (e *edits) refusal(spec map[string]any, in cluster) error {
	switch {
	case len(tree.List(spec["signatureKeys"])) > 0:
		return errors.New("demands signed commits, which a chart cannot have: render the hook into the Application's own source")
	case len(tree.List(spec["destinationServiceAccounts"])) > 0:
		return fmt.Errorf("syncs as accounts of its own, which first need the right to make Jobs and ConfigMaps in %s", e.HookNamespace)
	}
	for _, pattern := range tree.List(spec["sourceRepos"]) {
		if denied, isDenial := strings.CutPrefix(tree.Text(pattern), "!"); isDenial && field.Glob(denied, e.Repository) {
			return fmt.Errorf("denies the source %s", e.Repository)
		}
	}
	for _, destination := range tree.List(spec["destinations"]) {
		namespace := tree.Text(tree.Mapping(destination)["namespace"])
		if strings.HasPrefix(namespace, "!") && !matches(namespace, e.HookNamespace) && (in.isTemplate() || clusterOf(destination).covers(in)) {
			return fmt.Errorf("denies the namespace %s", e.HookNamespace)
		}
	}
	for _, kind := range HookKinds {
		if listsKind(spec["namespaceResourceBlacklist"], kind) {
			return fmt.Errorf("denies the kind %s", kind["kind"])
		}
	}
	return nil
}

func (e *edits) missingRepository(spec map[string]any) []any {
	// Here * stops at a slash, unless it stands alone. One entry too many does no harm.
	allows := func(entry any) bool {
		pattern := tree.Text(entry)
		isMatch, _ := path.Match(pattern, e.Repository)
		return pattern == "*" || isMatch
	}
	if slices.ContainsFunc(tree.List(spec["sourceRepos"]), allows) {
		return nil
	}
	return []any{e.Repository}
}

// missingDestinations takes an unknown cluster to be any that the project may deploy to.
func (e *edits) missingDestinations(spec map[string]any, in cluster) (missing []any) {
	destinations, clusters := tree.List(spec["destinations"]), []cluster{in}
	if in.isTemplate() {
		clusters = nil
		for _, destination := range destinations {
			if c := clusterOf(destination); !strings.HasPrefix(c.String(), "!") && !slices.Contains(clusters, c) {
				clusters = append(clusters, c)
			}
		}
	}
	for _, c := range clusters {
		allows := func(destination any) bool {
			return clusterOf(destination).covers(c) && matches(tree.Text(tree.Mapping(destination)["namespace"]), e.HookNamespace)
		}
		if slices.ContainsFunc(destinations, allows) || c.String() == "" {
			continue
		}
		if c.server != "" {
			missing = append(missing, map[string]any{"server": c.server, "namespace": e.HookNamespace})
		} else {
			missing = append(missing, map[string]any{"name": c.name, "namespace": e.HookNamespace})
		}
	}
	return missing
}

// missingKinds is empty where there is no list, which allows all kinds.
func missingKinds(spec map[string]any) (missing []any) {
	for _, kind := range HookKinds {
		if list := spec["namespaceResourceWhitelist"]; list != nil && !listsKind(list, kind) {
			missing = append(missing, kind)
		}
	}
	return missing
}

func listsKind(list any, kind map[string]any) bool {
	return slices.ContainsFunc(tree.List(list), func(entry any) bool {
		fields := tree.Mapping(entry)
		return field.Glob(tree.Text(fields["group"]), tree.Text(kind["group"])) && field.Glob(tree.Text(fields["kind"]), tree.Text(kind["kind"]))
	})
}
