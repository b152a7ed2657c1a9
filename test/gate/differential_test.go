package gate

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/kube/crd"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/policies"
	"github.com/glassgate/glassgate/test/harness"
)

var (
	syncCount = flag.Uint64("syncs", 100, "how many generated syncs TestForetellsTheSync makes")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
)

// batchSize syncs wait together for the API server to take in their CRDs.
const batchSize = 50

// trial is an upgrade that is being made.
type trial struct {
	*upgrade
	t *testing.T
	// before has what each live object showed.
	before map[string]showing
	// reports has the gate's by the way it was asked.
	reports map[string]*compat.Report
	// refused says what the API server refused of the sync, and harms what else went wrong.
	refused, harms []string
}

func newTrial(t *testing.T, seed uint64) *trial {
	return &trial{upgrade: newUpgrade(seed), t: t, before: map[string]showing{}, reports: map[string]*compat.Report{}}
}

// showing is what can be seen of an object from outside.
type showing struct {
	// own is its spec at the version that Git uses, and stored at the storage version.
	own, stored any
	// isValid tells whether it could be created again, and merges whether each server-side applier can still apply.
	isValid, merges bool
}

// TestForetellsTheSync asks the gate about generated syncs: read-only, with dry runs, and from a snapshot. It then makes
// each with kubectl. The gate must block just those that are refused, drop a value, or leave an object invalid or unappliable.
func TestForetellsTheSync(t *testing.T) {
	rules, err := policies.Load(policies.Options{})
	harness.Must(t, err)
	counts := map[string]int{}
	for first := *firstSeed; first < *firstSeed+*syncCount; first += batchSize {
		var batch []*trial
		for seed := first; seed < min(first+batchSize, *firstSeed+*syncCount); seed++ {
			batch = append(batch, newTrial(t, seed))
		}
		runBatch(t, batch, rules)
		for _, c := range batch {
			counts[c.compare()]++
		}
	}
	t.Log(counts)
	if *syncCount >= 100 && min(counts["refused"], counts["harmful"], counts["harmless"]) < int(*syncCount)/20 {
		t.Error("the generator makes too few of one outcome")
	}
}

func TestForetellsRareHarms(t *testing.T) {
	rules, err := policies.Load(policies.Options{})
	harness.Must(t, err)
	batch := []*trial{
		newTrial(t, 113), // An unchanged manifest leaves a manager at a dropped version.
		newTrial(t, 763), // The object is stored at an older version.
		newTrial(t, 802), // An unchanged manifest leaves a manager that can no longer apply.
		newTrial(t, 953), // A map is emptied once client-side apply has handed it over.
	}
	runBatch(t, batch, rules)
	for _, c := range batch {
		if outcome := c.compare(); outcome != "harmful" {
			t.Errorf("seed %d is %s", c.seed, outcome)
		}
	}
}

func runBatch(t *testing.T, batch []*trial, rules *policies.Set) {
	ctx := t.Context()
	step := func(do func(*trial) error) {
		var group errgroup.Group
		group.SetLimit(batchSize)
		for _, c := range batch {
			group.Go(func() error { return do(c) })
		}
		harness.Must(t, group.Wait())
	}
	var names []string
	for _, c := range batch {
		names = append(names, c.next.GetName())
	}
	step(func(c *trial) error { return applyCRD(ctx, c.history[0]) })
	harness.Must(t, env.AwaitCRDs(ctx, names...))
	step(func(c *trial) error { return c.deploy(ctx) })
	step(func(c *trial) error { return applyCRD(ctx, c.history[len(c.history)-1]) })
	harness.Must(t, env.AwaitCRDs(ctx))
	snapshot := filepath.Join(t.TempDir(), "snapshot")
	env.Run(t, "glassgate-compat", "snapshot", "--out", snapshot).OK()
	step(func(c *trial) error { return c.ask(ctx, rules, snapshot) })
	step(func(c *trial) error {
		if err := applyCRD(ctx, c.next); err != nil {
			c.refused = append(c.refused, err.Error())
		}
		return nil
	})
	harness.Must(t, env.AwaitCRDs(ctx))
	cache := t.TempDir()
	// This fills kubectl's cache of what is served.
	env.Kubectl(t, "api-resources", "--cache-dir", cache)
	step(func(c *trial) error { return c.sync(ctx, cache) })
	step(func(c *trial) error { return env.Client.Delete(ctx, c.next.DeepCopy()) })
}

var objectClient = sync.OnceValue(func() *dynamic.DynamicClient { return dynamic.NewForConfigOrDie(env.Config) })

func applyCRD(ctx context.Context, definition *unstructured.Unstructured) error {
	crds := definition.GroupVersionKind().GroupVersion().WithResource("customresourcedefinitions")
	_, err := objectClient().Resource(crds).Apply(ctx, definition.GetName(), definition, metav1.ApplyOptions{FieldManager: gitops.ArgoCDManager, Force: true})
	return err
}

func (c *trial) at(version string) dynamic.ResourceInterface {
	return objectClient().Resource(schema.GroupVersionResource{Group: c.group, Version: version, Resource: "widgets"}).Namespace("default")
}

// deploy makes the live objects. One that the API server will not take, as generated, is left out.
func (c *trial) deploy(ctx context.Context) error {
	for i := range c.objects {
		s := &c.objects[i]
		if s.before == nil {
			continue
		}
		var err error
		if objects := c.at(s.before.GroupVersionKind().Version); s.serverSide {
			_, err = objects.Apply(ctx, s.name, s.before, metav1.ApplyOptions{FieldManager: gitops.ArgoCDManager})
		} else {
			created := s.before.DeepCopy()
			// Without kubectl's newline, an apply of the same manifest would rewrite the annotation.
			lastApplied := string(field.Encode(s.before.Object).Raw) + "\n"
			_ = field.Set(created.Object, field.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation), lastApplied, nil)
			field.DropNulls(created.Object)
			_, err = objects.Create(ctx, created, metav1.CreateOptions{FieldManager: gitops.ArgoCDManager})
		}
		if err != nil {
			s.before, s.otherVersion = nil, ""
		}
		if s.otherVersion == "" {
			continue
		}
		patchType := map[bool]types.PatchType{true: types.ApplyPatchType, false: types.MergePatchType}[s.otherApplies]
		patch := fmt.Sprintf(`{"apiVersion": "%s/%s", "kind": "Widget", "spec": {"other": "theirs"}}`, c.group, s.otherVersion)
		if _, err := c.at(s.otherVersion).Patch(ctx, s.name, patchType, []byte(patch), metav1.PatchOptions{FieldManager: "colleague"}); err != nil {
			s.otherVersion = ""
		}
	}
	return ctx.Err()
}

func (c *trial) ask(ctx context.Context, rules *policies.Set, snapshot string) error {
	request := compat.Request{Manifests: []compat.Manifest{{Object: c.next}}, Apply: policies.Apply{Manager: gitops.ArgoCDManager}}
	for _, s := range c.objects {
		if s.after != nil {
			request.Manifests = append(request.Manifests, compat.Manifest{Object: s.after})
		}
		if s.before != nil {
			c.before[s.name] = c.show(ctx, c.history[len(c.history)-1], s.name, s.before)
		}
	}
	readOnly, fromFile := request, request
	readOnly.NoDryRun, fromFile.Snapshot = true, snapshot
	for way, request := range map[string]compat.Request{"with dry runs": request, "read-only": readOnly, "from a snapshot": fromFile} {
		report, err := compat.Check(ctx, env.Config, request, compat.Policy{Rules: rules})
		if err != nil {
			return fmt.Errorf("seed %d, %s: %w", c.seed, way, err)
		}
		c.reports[way] = report
	}
	return nil
}

// show looks at an object under a CRD, at the version of its manifest if that is served.
func (c *trial) show(ctx context.Context, definition *unstructured.Unstructured, name string, manifest *unstructured.Unstructured) (seen showing) {
	d, _ := crd.Parse(definition.Object, nil)
	own := manifest.GroupVersionKind().Version
	if !d.Serves(own) {
		own = d.Preferred()
	}
	live, err := c.at(own).Get(ctx, name, metav1.GetOptions{})
	stored, storedErr := c.at(d.Preferred()).Get(ctx, name, metav1.GetOptions{})
	if err != nil || storedErr != nil {
		return seen
	}
	dryRun := []string{metav1.DryRunAll}
	if !d.Serves(d.Storage()) {
		// What such a version keeps shows only in the next write.
		patch := []byte(`{"metadata": {"labels": {"probe": "yes"}}}`)
		if written, err := c.at(d.Preferred()).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: dryRun}); err == nil {
			stored = written
		}
	}
	seen = showing{own: live.Object["spec"], stored: stored.Object["spec"], merges: true}
	spec, _ := seen.own.(object)
	_, err = c.at(own).Create(ctx, c.manifest("copy", own, spec), metav1.CreateOptions{DryRun: dryRun})
	seen.isValid = err == nil
	for _, entry := range live.GetManagedFields() {
		version := strings.TrimPrefix(entry.APIVersion, c.group+"/")
		switch {
		case d.Version(version) == nil:
			version = own // Nobody can apply it any more, which counts even if nobody does today.
		case entry.Operation != metav1.ManagedFieldsOperationApply || !d.Serves(version):
			continue
		}
		probe := fmt.Sprintf(`{"apiVersion": "%s/%s", "kind": "Widget", "metadata": {"labels": {"probe": "yes"}}}`, c.group, version)
		_, err := c.at(version).Patch(ctx, name, types.ApplyPatchType, []byte(probe), metav1.PatchOptions{FieldManager: "probe", DryRun: dryRun})
		seen.merges = seen.merges && (err == nil || !strings.HasPrefix(err.Error(), "failed to") && !strings.Contains(err.Error(), "request to convert"))
	}
	return seen
}

// sync applies the manifests as Argo CD would, which asks for no check of unknown fields, and looks for harm.
func (c *trial) sync(ctx context.Context, cache string) error {
	if c.refused != nil {
		return nil
	}
	for _, s := range c.objects {
		if s.after != nil {
			c.kubectl(s, cache)
		}
	}
	for _, s := range c.objects {
		if manifest := cmp.Or(s.after, s.before); manifest != nil && c.refused == nil {
			c.findHarm(s, c.show(ctx, c.next, s.name, manifest))
		}
	}
	return ctx.Err()
}

func (c *trial) kubectl(s subject, cache string) {
	args := map[string][]string{
		clientSide: {"apply", "--openapi-patch=false"}, serverSide: {"apply", "--server-side", "--force-conflicts"},
		replace: {"replace"}, force: {"replace", "--force"},
	}[c.options]
	if s.before == nil && args[0] == "replace" {
		args = []string{"create"}
	}
	args = append(args, "-f", "-", "--validate=false", "--field-manager="+gitops.ArgoCDManager, "--cache-dir", cache)
	manifest := string(field.Encode(s.after.Object).Raw)
	result := env.RunWithInput(c.t, manifest, "kubectl", args...)
	if result.Code != 0 {
		c.refused = append(c.refused, strings.TrimSpace(result.Stderr))
		return
	}
	if c.options != serverSide || result.Stderr == "" {
		return
	}
	// kubectl takes over the fields of client-side apply, applies again, and only warns if that is refused.
	if again := env.RunWithInput(c.t, manifest, "kubectl", append(args, "--dry-run=server")...); again.Code != 0 {
		c.harms = append(c.harms, s.name+" is refused from the next sync on: "+strings.TrimSpace(again.Stderr))
	}
}

func (c *trial) findHarm(s subject, now showing) {
	note := func(isHarm bool, what string) {
		if isHarm {
			c.harms = append(c.harms, s.name+" "+what)
		}
	}
	before, existed := c.before[s.name]
	note(!now.isValid && (before.isValid || !existed), "is invalid")
	note(!now.merges && before.merges, "cannot be applied server-side")
	if s.after == nil {
		note(lacks(now.own, before.own) && s.keepsVersion(c.next) || lacks(now.stored, before.stored), "lost a value")
		return
	}
	note(lacks(now.own, s.after.Object["spec"]) || lacks(now.stored, s.after.Object["spec"]), "lacks a value of its manifest")
	hadOther := field.In(before.stored, field.Keys("other")) != nil && !strings.HasPrefix(c.options, replace)
	note(hadOther && (field.In(now.own, field.Keys("other")) == nil || field.In(now.stored, field.Keys("other")) == nil), "lost the other manager's value")
}

func (s subject) keepsVersion(definition *unstructured.Unstructured) bool {
	d, _ := crd.Parse(definition.Object, nil)
	return d.Serves(s.before.GroupVersionKind().Version)
}

// compare fails the test on a disagreement, and returns the outcome.
func (c *trial) compare() string {
	outcome := "harmless"
	if c.refused != nil {
		outcome = "refused"
	} else if c.harms != nil {
		outcome = "harmful"
	}
	var wrong []string
	for way, report := range c.reports {
		if (report.Verdict == compat.Block) == (outcome == "harmless") {
			wrong = append(wrong, way)
		}
	}
	if slices.Sort(wrong); wrong == nil {
		return outcome
	}
	c.t.Errorf("seed %d (%s) is %s %q %q, but the gate, %s, says %v", c.seed, c.options, outcome, c.refused, c.harms, strings.Join(wrong, " and "), c.reports[wrong[0]].Findings)
	if testing.Verbose() && *syncCount == 1 {
		fmt.Fprintf(os.Stderr, "%s\n%s\n", field.Encode(c.history).Raw, field.Encode(c.next).Raw)
		for _, s := range c.objects {
			fmt.Fprintf(os.Stderr, "%s -> %s\n%+v\n", field.Encode(s.before).Raw, field.Encode(s.after).Raw, s)
		}
	}
	return "disagrees"
}
