package compat

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// AnnotationWaivers holds a YAML list of waivers on a manifest. They arrive
// with the commit that needs them, and Object defaults to that manifest.
const AnnotationWaivers = "glassgate.dev/waivers"

// Waiver turns one rule's findings about an object into information, for a time.
type Waiver struct {
	Rule string `json:"rule"`
	// Object is a finding's object, in which * stands for any text.
	Object string `json:"object"`
	Reason string `json:"reason"`
	// Expires is its last day in UTC, as 2026-01-31, or an RFC 3339 time.
	Expires string `json:"expires"`
}

// end checks the waiver, and returns the moment from which it no longer holds.
func (w Waiver) end() (time.Time, error) {
	if w.Rule == "" || w.Object == "" || strings.TrimSpace(w.Reason) == "" || w.Expires == "" {
		return time.Time{}, errors.New("a waiver needs a rule, an object, a reason and expires")
	}
	if day, err := time.Parse(time.DateOnly, w.Expires); err == nil {
		return day.AddDate(0, 0, 1), nil
	}
	end, err := time.Parse(time.RFC3339, w.Expires)
	if err != nil {
		return end, fmt.Errorf("expires %q is neither a date such as 2026-01-31 nor an RFC 3339 time", w.Expires)
	}
	return end, nil
}

func (w Waiver) covers(finding *policies.Finding) bool {
	if w.Rule != finding.Rule {
		return false
	}
	pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(w.Object), `\*`, ".*") + "$"
	matched, _ := regexp.MatchString(pattern, finding.Object)
	return matched
}

func waive(finding *policies.Finding, waivers []Waiver, now time.Time) error {
	expired := ""
	for _, waiver := range waivers {
		if !waiver.covers(finding) {
			continue
		}
		end, err := waiver.end()
		if err != nil {
			return err
		}
		if now.Before(end) {
			finding.Severity, finding.Waived = policies.Info, fmt.Sprintf("%s (until %s)", waiver.Reason, waiver.Expires)
			return nil
		}
		expired = max(expired, waiver.Expires)
	}
	if expired != "" {
		finding.Message += "\nIts waiver expired on " + expired + "."
	}
	return nil
}

func annotatedWaivers(input *policies.Input) ([]Waiver, error) {
	var all []Waiver
	for _, manifest := range input.Manifests {
		listed, _, _ := unstructured.NestedString(manifest, "metadata", "annotations", AnnotationWaivers)
		id := referenceTo(&unstructured.Unstructured{Object: manifest}).ID()
		var waivers []Waiver
		if err := text.UnmarshalYAML([]byte(listed), &waivers); err != nil {
			return nil, fmt.Errorf("%s: annotation %s must be a list of waivers: %w", id, AnnotationWaivers, err)
		}
		for _, waiver := range waivers {
			waiver.Object = cmp.Or(waiver.Object, id)
			if _, err := waiver.end(); err != nil {
				return nil, fmt.Errorf("%s: annotation %s: %w", id, AnnotationWaivers, err)
			}
			all = append(all, waiver)
		}
	}
	return all, nil
}
