// Package render turns a source into objects the way Argo CD or Flux does: a folder of
// plain manifests, a kustomization or a Helm chart.
//
// A repository is not trusted. Rendering runs no plugin, decrypts nothing, follows
// no link out of the repository, and has a time limit. Helm and Kustomize run as
// child processes with an empty environment, and the network is used only to
// fetch a chart or a base that the source declares.
package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback/git"
)

const (
	defaultTimeout = time.Minute
	// maxOutput bounds what one render prints, and the size of a chart.
	maxOutput = 128 << 20
)

// UnsupportedError is about a source that glassgate will not render.
type UnsupportedError struct{ why string }

func (e *UnsupportedError) Error() string { return e.why }

func unsupported(format string, args ...any) error {
	return &UnsupportedError{fmt.Sprintf(format, args...)}
}

// Object is a rendered object. It can be shared between renders, so it must not be changed.
type Object struct {
	unstructured.Unstructured
	// File is the manifest that it comes from, or the kustomization that
	// generates it. For Helm it has only the template's path.
	File File
	// Generated is set for the output of a Kustomize generator.
	Generated bool
	// Chart is set if Helm renders it, for the source itself or within a kustomization.
	Chart *Source
	// Unsubstituted is the object before Flux fills in its variables. It is nil if Flux does not.
	Unsubstituted map[string]any
	// HasUnknownVariables is set if some are left, because a Secret may have them.
	HasUnknownVariables bool
}

// Rendering is what a source renders.
type Rendering struct {
	Objects []Object
	// Omitted names what the engine would use and the renderer cannot, such as
	// a plugin. The objects are then only close to what the engine renders.
	Omitted []string
}

// Renderer renders sources, one at a time. It keeps charts until it is closed.
type Renderer struct {
	// Helm is the helm program. The default is the one on PATH.
	Helm string
	// Timeout bounds each render and each download. The default is a minute.
	Timeout time.Duration
	// GitAccess and ChartAccess tell how to get into a repository. Without them it must be public.
	GitAccess   func(context.Context, gitops.Address) (git.Remote, error)
	ChartAccess func(RemoteChart) (ChartLogin, error)

	scratch   string
	charts    map[chartKey]*Chart
	clones    map[string]*git.Clone
	downloads map[string][]byte
}

// Render returns the objects of a resolved source. Even with an error it tells what was omitted.
func (r *Renderer) Render(ctx context.Context, w Workspace, s Source) (result Rendering, err error) {
	switch w = s.WithSpec(w); s.Kind {
	case Helm:
		result.Objects, err = r.helm(ctx, w, s)
	case Kustomize:
		result, err = r.kustomize(ctx, w, s)
	default:
		result.Objects, err = plain(ctx, w, s)
	}
	if s.Flux != nil && err == nil {
		result.Objects, err = r.postRender(ctx, s, result.Objects)
	}
	if s.Flux != nil && err == nil {
		result.Objects, err = s.finish(result.Objects)
	}
	result.Omitted = slices.Concat(s.omitted, result.Omitted)
	if submodule := s.submodule(w, err); submodule != "" {
		return Rendering{}, unsupported("it uses the Git submodule %s, and glassgate fetches none", submodule)
	}
	return result, err
}

// Close removes the renderer's temporary files.
func (r *Renderer) Close() error {
	errs := []error{os.RemoveAll(r.scratch)}
	for _, clone := range r.clones {
		errs = append(errs, clone.Close())
	}
	r.scratch, r.charts, r.clones, r.downloads = "", nil, nil, nil
	return errors.Join(errs...)
}

// folder makes an empty folder that lasts until Close.
func (r *Renderer) folder() (string, error) {
	if r.scratch == "" {
		scratch, err := os.MkdirTemp("", "glassgate-render-")
		if err != nil {
			return "", err
		}
		r.scratch = scratch
	}
	return os.MkdirTemp(r.scratch, "")
}

// run runs a program in an empty home, with no variables but those given.
func (r *Renderer) run(ctx context.Context, program string, args, env []string, input []byte) ([]byte, error) {
	home, err := r.folder()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(home) }()
	limit := cmp.Or(r.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than %s", limit))
	defer cancel()

	stdout, stderr := &capped{room: maxOutput}, &capped{room: 1 << 20}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = home, bytes.NewReader(input), stdout, stderr, 10*time.Second
	cmd.Env = append([]string{"PATH="}, env...)
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "TMPDIR", "TEMP"} {
		cmd.Env = append(cmd.Env, name+"="+home)
	}
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.data, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case stdout.room < 0:
		return nil, fmt.Errorf("it renders more than %d MiB", maxOutput>>20)
	case len(stderr.data) == 0:
		return nil, err
	}
	message := string(stderr.data)
	if i := strings.Index("\n"+message, "\nError: "); i >= 0 {
		message = message[i+len("Error: "):]
	}
	message, _, _ = strings.Cut(message, "\nUse --debug")
	return nil, errors.New(strings.Join(strings.Fields(strings.ReplaceAll(message, r.scratch, "")), " "))
}

// capped keeps what is written to it, and fails past a limit.
type capped struct {
	data []byte
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.room -= len(p); c.room < 0 {
		return 0, errors.New("too much output")
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

// Manifests returns the objects in a document: itself, the items of a List, or
// those of a JSON array. They are the document's own maps, not copies.
func Manifests(document any) []map[string]any {
	items, isArray := document.([]any)
	if !isArray {
		body, _ := document.(map[string]any)
		kind, _ := body["kind"].(string)
		var isList bool
		if items, isList = body["items"].([]any); !isList || !strings.HasSuffix(kind, "List") {
			if kind == "" || body["apiVersion"] == nil {
				return nil
			}
			return []map[string]any{body}
		}
	}
	var bodies []map[string]any
	for _, item := range items {
		bodies = append(bodies, Manifests(item)...)
	}
	return bodies
}

func objectsIn(document any, file File) []Object {
	var objects []Object
	for _, body := range Manifests(document) {
		objects = append(objects, Object{Unstructured: unstructured.Unstructured{Object: body}, File: file})
	}
	return objects
}
