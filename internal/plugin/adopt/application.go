package adopt

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/appset"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
)

// application is an Application, or an ApplicationSet with those that it generates.
type application struct {
	manifest

	// spec is the Application's or the template's, at specPath.
	spec     map[string]any
	specPath tree.Path
	// specs are those of the Applications that it comes to. Where a generator reads more than this checkout, the template's is among them.
	specs   []map[string]any
	targets []target
}

// target is a project, and a cluster in which it must allow the hook. Either can be a template's text.
type target struct {
	project string
	cluster cluster
}

func (p *planner) applicationOf(m manifest) application {
	app := application{manifest: m, specPath: tree.Path{"spec"}}
	if m.kind() == gitops.ApplicationSetKind {
		app.specPath = tree.Path{"spec", "template", "spec"}
	}
	app.spec = tree.Mapping(app.specPath.In(m.fields))
	isWhole := false
	if m.kind() == gitops.ApplicationSetKind {
		app.specs, isWhole = p.generated(tree.Mapping(m.fields["spec"]))
	}
	if !isWhole {
		app.specs = append(app.specs, app.spec)
	}
	for _, spec := range app.specs {
		if t := (target{cmp.Or(tree.Text(spec["project"]), "default"), clusterOf(spec["destination"])}); !slices.Contains(app.targets, t) {
			app.targets = append(app.targets, t)
		}
	}
	return app
}

// generated takes each Git generator to read this checkout.
func (p *planner) generated(set map[string]any) (specs []map[string]any, isWhole bool) {
	if set == nil {
		return nil, false
	}
	source := render.Source{ID: "adopt", Generator: set, Refs: map[string]string{}}
	for _, repository := range appset.Repositories(set) {
		source.Refs[repository.Key()] = ""
	}
	rendering, err := appset.Render(source.WithSpec(p.workspace), source)
	for _, object := range rendering.Objects {
		specs = append(specs, tree.Mapping(object.Object["spec"]))
	}
	return specs, err == nil && rendering.Omitted == nil && specs != nil
}

var (
	mentionsSource = regexp.MustCompile(`\bsources?["']?\s*:`)
	// ownRepository matches an address or a path that ends in the name of one of glassgate's own charts.
	ownRepository = regexp.MustCompile(`(^|/)glassgate(-hook-setup)?(\.git)?/?$`)
)

// obstacle says why an Application does not get the hook. It is empty if it does.
func (p *planner) obstacle(app application) (Outcome, string) {
	set := tree.Mapping(app.fields["spec"])
	isSet := app.kind() == gitops.ApplicationSetKind
	switch {
	case slices.ContainsFunc(app.specs, p.hasHook):
		return Skipped, "it has the hook"
	case !slices.ContainsFunc(app.specs, func(spec map[string]any) bool { return !p.isOwn(spec) }):
		return Skipped, "it deploys glassgate, which Argo CD must always be able to repair"
	case slices.ContainsFunc(app.specs, p.isOwn):
		return ByHand, "it also generates glassgate's own Application, which must have no hook: give that a manifest of its own"
	case app.spec["sourceHydrator"] != nil:
		return ByHand, "a sourceHydrator takes no second source: render the hook into its dry source"
	case app.fields["sops"] != nil:
		return ByHand, "SOPS has encrypted it"
	case isSet && (namesSource(set["generators"]) || mentionsSource.MatchString(tree.Text(set["templatePatch"]))):
		return ByHand, "a generator's template or its templatePatch sets the source, and must then set sources"
	case isSet && namesSource(set["ignoreApplicationDifferences"]):
		return ByHand, "its ignoreApplicationDifferences names the source, and must then name sources"
	case p.patchedBy[app.file] != "":
		return ByHand, p.patchedBy[app.file] + " patches a source, and must then patch the first of sources"
	case !hasSource(app.spec):
		return ByHand, "it has no source"
	}
	return Added, ""
}

func sourcesOf(spec map[string]any) (sources []map[string]any) {
	for _, source := range tree.List(spec["sources"]) {
		sources = append(sources, tree.Mapping(source))
	}
	if sources == nil {
		sources = append(sources, tree.Mapping(spec["source"]))
	}
	return sources
}

// folderOf is empty for a source that has no folder.
func folderOf(source map[string]any) string {
	if folder := tree.Text(source["path"]); folder != "" {
		return path.Clean(folder)
	}
	return ""
}

func (p *planner) hasHook(spec map[string]any) bool {
	return slices.ContainsFunc(sourcesOf(spec), func(source map[string]any) bool {
		names := []string{tree.Text(source["chart"]), path.Base(folderOf(source)), path.Base(tree.Text(source["repoURL"]))}
		return slices.Contains(names, gitops.HookChart) || p.hooked[folderOf(source)]
	})
}

func (p *planner) isOwn(spec map[string]any) bool {
	if namespace := tree.Text(tree.Path{"destination", "namespace"}.In(spec)); namespace == p.Home || namespace == p.HookNamespace {
		return true
	}
	return slices.ContainsFunc(sourcesOf(spec), func(source map[string]any) bool {
		address, folder := tree.Text(source["repoURL"]), folderOf(source)
		isItsRepository := ownRepository.MatchString(address) && (strings.HasPrefix(address, "oci://") || strings.HasPrefix(folder, "manifests/"))
		return ownRepository.MatchString(tree.Text(source["chart"])) || p.own[folder] || isItsRepository
	})
}
