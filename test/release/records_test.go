package release

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/test/harness"
)

// The files of a release have a short mark in place of each large value.
var (
	shorten = strings.NewReplacer(largeInGit, "LARGE-IN-GIT", largeFix, "LARGE-FIX")
	restore = strings.NewReplacer("LARGE-IN-GIT", largeInGit, "LARGE-FIX", largeFix)
)

func TestRecordTheStories(t *testing.T) {
	folder, c := newFolder(t), newCluster(t)
	harness.Must(t, c.env.Install(t.Context(), nil))
	c.run(t, "glassgate", "open", "--reason", "INC-1 before the upgrade").OK()
	var objects []string
	for _, story := range stories {
		s := scene{c, story, t}
		if s.git != "" {
			s.sync().OK()
		}
		s.before(s)
		s.await("up to date", func(debt v1alpha1.DebtStatus, open []v1alpha1.EmergencyChange) bool {
			return isOpen(debt, open) || debt.Phase == v1alpha1.DebtSettled && len(open) == 0
		})
		objects = append(objects, s.name())
	}
	c.run(t, "glassgate", "close").OK()
	c.env.Glassgate.Controller.Terminate()
	for file, names := range map[string][]string{"objects.yaml": objects, "records.yaml": {"emergencies,emergencychanges,debts"}} {
		list := c.env.Kubectl(t, append([]string{"get", "-n", namespace, "-o", "yaml", "--show-managed-fields", "--ignore-not-found"}, names...)...)
		harness.Must(t, os.WriteFile(filepath.Join(folder, file), []byte(shorten.Replace(list.OK().Stdout)), 0o644))
	}
}

func TestStoredRecordsOpenHoldAndSettle(t *testing.T) {
	for _, folder := range releases(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			c := newCluster(t)
			records := c.load(t, folder)
			harness.Must(t, c.env.Install(t.Context(), nil))
			// A revert is a write, and the release's emergency has ended.
			c.run(t, "glassgate", "open", "--reason", "INC-2 after the upgrade").OK()
			for _, story := range stories {
				if !slices.ContainsFunc(records, func(record *unstructured.Unstructured) bool { return record.GetName() == story.object.DebtName() }) {
					continue
				}
				t.Run(story.object.Name, func(t *testing.T) {
					t.Parallel()
					story.after(scene{c, story, t})
				})
			}
		})
	}
}

// load leaves the cluster as an upgrade finds it: with a release's objects and
// records, under today's CRDs. It returns the records. Their times are moved up
// to now, so that none expires, and they get the UIDs that the objects have here.
func (c cluster) load(t *testing.T, folder string) []*unstructured.Unstructured {
	t.Helper()
	crds, err := filepath.Glob(c.env.Path("manifests", "chart", "crds", "*.yaml"))
	harness.Must(t, err)
	for _, file := range crds {
		c.env.Apply(t, "", read(t, file))
	}
	objects, records := read(t, filepath.Join(folder, "objects.yaml")), read(t, filepath.Join(folder, "records.yaml"))
	toNow := shifter(t, objects+records)
	for _, object := range items(t, toNow(objects)) {
		created := c.create(t, object)
		records = strings.ReplaceAll(records, string(object.GetUID()), string(created.GetUID()))
	}
	stored := items(t, toNow(records))
	for _, record := range stored {
		opensWhole(t, record, c.create(t, record))
	}
	return stored
}

// create stores an object with its status and its field managers, and reads it back.
func (c cluster) create(t *testing.T, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	strict, created := client.WithFieldValidation(c.env.Client, "Strict"), object.DeepCopy()
	created.SetResourceVersion("")
	harness.Must(t, strict.Create(t.Context(), created))
	if status := object.Object["status"]; status != nil && object.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
		created.Object["status"] = status
		harness.Must(t, strict.Status().Update(t.Context(), created))
	}
	managers, err := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": object.GetManagedFields()}})
	harness.Must(t, err)
	harness.Must(t, strict.Patch(t.Context(), created, client.RawPatch(client.Merge.Type(), managers)))
	harness.Must(t, strict.Get(t.Context(), client.ObjectKeyFromObject(created), created))
	return created
}

// opensWhole checks that neither today's CRD nor today's Go type loses or alters anything of a record.
func opensWhole(t *testing.T, recorded, served *unstructured.Unstructured) {
	t.Helper()
	encoded, err := served.MarshalJSON()
	harness.Must(t, err)
	typed, _, err := serializer.NewCodecFactory(harness.Scheme, serializer.EnableStrict).UniversalDeserializer().Decode(encoded, nil, nil)
	harness.Must(t, err)
	decoded, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	harness.Must(t, err)
	for keeper, kept := range map[string]*unstructured.Unstructured{"CRD": served, "Go type": {Object: decoded}} {
		if diff := cmp.Diff(content(recorded), content(kept)); diff != "" {
			t.Errorf("the %s alters the %s %s (-stored +today):\n%s", keeper, recorded.GetKind(), recorded.GetName(), diff)
		}
	}
}

// content is all of a record but what the API server sets.
func content(record *unstructured.Unstructured) []any {
	return []any{record.GetLabels(), record.GetAnnotations(), record.Object["spec"], record.Object["status"]}
}

// A timestamp is matched up to its seconds, which leaves a fraction as it is.
var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// shifter returns a function that moves each time in a text by the age of a recording.
func shifter(t *testing.T, recording string) func(string) string {
	const layout = "2006-01-02T15:04:05"
	parse := func(text string) time.Time {
		parsed, err := time.Parse(layout, text)
		harness.Must(t, err)
		return parsed
	}
	// A field manager's time is that of a write. Other times, such as deadlines, can lie ahead.
	writes := regexp.MustCompile(`\btime: "(`+timestamp.String()+`)`).FindAllStringSubmatch(recording, -1)
	last := slices.MaxFunc(writes, slices.Compare)[1]
	age := time.Since(parse(last)).Truncate(time.Second)
	return func(text string) string {
		return timestamp.ReplaceAllStringFunc(text, func(old string) string { return parse(old).Add(age).Format(layout) })
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	harness.Must(t, err)
	return restore.Replace(string(text))
}

// items reads a List.
func items(t *testing.T, text string) []*unstructured.Unstructured {
	t.Helper()
	lists, err := harness.Decode(text)
	harness.Must(t, err)
	var all []*unstructured.Unstructured
	harness.Must(t, lists[0].EachListItem(func(item runtime.Object) error {
		all = append(all, item.(*unstructured.Unstructured))
		return nil
	}))
	return all
}
