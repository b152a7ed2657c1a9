package adopt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/render"
	"github.com/glassgate/glassgate/internal/writeback/tree"
	"github.com/glassgate/glassgate/internal/writeback/yamledit"
)

const projectKind = "AppProject"

// manifest is an object, and where it is written.
type manifest struct {
	file     render.File
	document int
	// at leads to an item of a List, and is otherwise empty.
	at     tree.Path
	fields map[string]any
}

func (m manifest) kind() string   { return tree.Text(m.fields["kind"]) }
func (m manifest) String() string { return m.kind() + "/" + tree.Name(m.fields) }

func (m manifest) object() render.Object {
	return render.Object{Unstructured: unstructured.Unstructured{Object: m.fields}}
}

// checkout is what a repository has of Argo CD's objects, and of what bears on them.
type checkout struct {
	workspace render.Workspace
	content   map[render.File][]byte
	// all are the manifests in the files that have applications or projects.
	all, applications, projects []manifest
	// left are the files that cannot be edited.
	left []Item

	overlays
	// own and hooked have the folders that deploy glassgate, and those that have the hook in them.
	own, hooked map[string]bool
}

var (
	argoKind   = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(Application|ApplicationSet|AppProject)\b`)
	ownMark    = regexp.MustCompile(`(?m)^[\s-]*name:\s*["']?glassgate(-hook-setup)?["']?\s*$`)
	hookedMark = regexp.MustCompile(`(?m)^[\s-]*name:\s*["']?` + gitops.HookChart + `["']?\s*$`)
)

// readCheckout reads all of the repository, because an overlay or a chart elsewhere can bear on the folder's Applications.
func readCheckout(w render.Workspace, folder render.File) (*checkout, error) {
	files, err := w.Walk(render.File{Path: "."}, func(folder render.File, link bool) bool { return !link && path.Base(folder.Path) != "node_modules" })
	if err != nil {
		return nil, err
	}
	c := &checkout{workspace: w, content: map[render.File][]byte{}, own: map[string]bool{}, hooked: map[string]bool{}, overlays: readOverlays(w, files)}
	seen := map[render.File]bool{}
	for _, link := range files {
		file, err := w.Resolve(link)
		isData := slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, strings.ToLower(path.Ext(file.Path)))
		if err != nil || !isData || seen[file] {
			continue
		}
		seen[file] = true
		if err := c.read(file, file.Within(folder)); err != nil && file.Within(folder) {
			c.left = append(c.left, Item{Outcome: Unreadable, File: file.Path, Why: err.Error()})
		}
	}
	return c, nil
}

func (c *checkout) read(file render.File, isChosen bool) error {
	content, err := c.workspace.Read(file)
	if err != nil {
		return err
	}
	text, err := yamledit.Text(content)
	if err != nil {
		return err
	}
	c.noteFolder(file, text)
	if !strings.Contains(text, gitops.ArgoGroup) || !argoKind.MatchString(text) || render.IsKustomization(file) {
		return nil
	}
	documents, err := yamledit.Documents(content)
	switch isTemplate := c.isInTemplates(file) || err != nil && (strings.Contains(text, "{{") || strings.Contains(text, "{%")); {
	case isTemplate && isChosen && !strings.Contains(text, gitops.HookChart):
		c.left = append(c.left, Item{Outcome: ByHand, File: file.Path, Why: "it is a template"})
		return nil
	case isTemplate:
		return nil
	case err != nil:
		return err
	}
	c.content[file] = content
	for i, document := range documents {
		c.add(manifest{file: file, document: i, fields: tree.Mapping(document)}, isChosen)
	}
	return nil
}

func (c *checkout) noteFolder(file render.File, text string) {
	folder := path.Dir(file.Path)
	if path.Base(file.Path) == "Chart.yaml" {
		c.own[folder], c.hooked[folder] = c.own[folder] || ownMark.MatchString(text), c.hooked[folder] || hookedMark.MatchString(text)
		return
	}
	c.own[folder] = c.own[folder] || strings.Contains(text, "name: enforce.plain.glassgate.dev") || strings.Contains(text, "name: enforce.glassgate.dev")
	c.hooked[folder] = c.hooked[folder] || strings.Contains(text, "glassgate.dev/hook: presync")
}

func (c *checkout) isInTemplates(file render.File) bool {
	for folder := file.Join(".."); folder.Path != "."; folder = folder.Join("..") {
		if path.Base(folder.Path) == "templates" && render.IsChart(c.workspace, folder.Join("..")) {
			return true
		}
	}
	return false
}

// add takes a project from anywhere in the repository, since its Applications cannot sync without the edit.
func (c *checkout) add(m manifest, isChosen bool) {
	if strings.HasSuffix(m.kind(), "List") {
		for i, item := range tree.List(m.fields["items"]) {
			c.add(manifest{m.file, m.document, m.at.Child("items", i), tree.Mapping(item)}, isChosen)
		}
		return
	}
	c.all = append(c.all, m)
	switch kind := m.kind(); {
	case !strings.HasPrefix(tree.Text(m.fields["apiVersion"]), gitops.ArgoGroup+"/"):
	case kind == projectKind:
		c.projects = append(c.projects, m)
	case (kind == gitops.ApplicationKind || kind == gitops.ApplicationSetKind) && isChosen && !c.isPatch[m.file]:
		c.applications = append(c.applications, m)
	}
}

func (c *checkout) projectsNamed(name string) (projects []manifest) {
	for _, project := range c.projects {
		if tree.Name(project.fields) == name {
			projects = append(projects, project)
		}
	}
	return projects
}
