package migrate

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const examples = 5

// Count is a number of objects, and the names of the first few.
type Count struct {
	Total int
	Names []string
}

// Tally counts objects under headings.
type Tally map[string]Count

func (t Tally) add(object *unstructured.Unstructured, headings ...string) {
	slices.Sort(headings)
	for _, heading := range slices.Compact(headings) {
		count := t[heading]
		if count.Total++; len(count.Names) < examples {
			count.Names = append(count.Names, nameOf(object))
		}
		t[heading] = count
	}
}

// Plan is what a migration would do.
type Plan struct {
	// Storage is the storage version, and Stored is status.storedVersions.
	Storage string
	Stored  []string
	// Hidden are the stored versions that are not served, so that their values could not be read.
	Hidden []string
	// Objects is how many objects there are.
	Objects int
	// Managers counts the objects by the field managers that would be moved.
	Managers Tally
	// Lost counts the objects by the fields that they would lose. Any is a reason to refuse.
	Lost Tally
	// StatusLost is Lost for fields of status, which controllers write again.
	StatusLost Tally
}

// Plan reads every object, and changes nothing.
func (m *Migration) Plan(ctx context.Context) (*Plan, error) {
	plan := &Plan{
		Storage: m.storage, Stored: m.crd.Status.StoredVersions, Hidden: m.hidden(),
		Managers: Tally{}, Lost: Tally{}, StatusLost: Tally{},
	}
	err := m.each(ctx, m.storage, func(object *unstructured.Unstructured) error {
		plan.Objects++
		plan.Managers.add(object, m.staleManagers(object)...)
		plan.lose(object, "", m.hiddenFields(object))
		m.options.Progress("reading", plan.Objects, 0)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// storedVersions may have been trimmed by mistake, so every served version is read.
	for _, version := range m.served {
		done := 0
		err := m.each(ctx, version, func(object *unstructured.Unstructured) error {
			lost, err := m.wouldLose(ctx, object, version)
			plan.lose(object, version, lost)
			done++
			m.options.Progress("checking "+version, done, plan.Objects)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return plan, nil
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func (p *Plan) lose(object *unstructured.Unstructured, version string, paths []string) {
	var lost, statusLost []string
	for _, path := range paths {
		heading := listIndex.ReplaceAllString(path, "[]")
		if version != "" {
			heading += " (" + version + ")"
		}
		if strings.HasPrefix(heading, "status.") || strings.HasPrefix(heading, "status ") {
			statusLost = append(statusLost, heading)
		} else {
			lost = append(lost, heading)
		}
	}
	p.Lost.add(object, lost...)
	p.StatusLost.add(object, statusLost...)
}

// wouldLose lists the fields that an object has at a version, and would not
// have once it is stored anew. Only the API server can tell what a conversion
// webhook keeps: its dry run goes to the storage version and back.
func (m *Migration) wouldLose(ctx context.Context, object *unstructured.Unstructured, version string) ([]string, error) {
	if !m.converts {
		return m.prune(object.Object), nil
	}
	if !slices.Contains(m.oldStored(), version) {
		return nil, nil
	}
	if err := m.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	after, err := m.patch(ctx, object, nil, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// Somebody else has stored it anew, or deleted it.
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("trying a rewrite of %s as a dry run: %w", nameOf(object), err)
	}
	return missing(object.Object, after.Object), nil
}

// missing lists the paths, outside metadata, at which before has a value and after has none.
func missing(before, after map[string]any) []string {
	before = maps.Clone(before)
	delete(before, "metadata")
	return missingBelow("", before, after)
}

func missingBelow(path string, before, after any) (paths []string) {
	switch before := before.(type) {
	case nil:
	case map[string]any:
		fields, _ := after.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(before)) {
			paths = append(paths, missingBelow(path+"."+key, before[key], fields[key])...)
		}
	case []any:
		items, _ := after.([]any)
		for i, item := range before {
			var kept any
			if i < len(items) {
				kept = items[i]
			}
			paths = append(paths, missingBelow(fmt.Sprintf("%s[%d]", path, i), item, kept)...)
		}
	default:
		// Converters written in Go leave out empty values.
		if after == nil && before != "" && before != false && before != int64(0) {
			paths = []string{path[1:]}
		}
	}
	return paths
}

func listHint(err error) string {
	if strings.Contains(err.Error(), "convert CR from an invalid group/version") {
		return "\nObjects are stored at a version that the CRD no longer has. Put that version back in spec.versions, then run this again."
	}
	return ""
}
