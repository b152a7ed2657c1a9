// Package settings reads what an operator tells the webhook: who is a person,
// which writes are exempt, and which fields are sensitive.
package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
)

const fileLimit = 1 << 20

// Settings is the settings file. The chart writes it from its values.
type Settings struct {
	Identities      Identities  `json:"identities"`
	Exemptions      []Exemption `json:"exemptions"`
	FailClosed      bool        `json:"failClosed"`
	ResponderGroups Patterns    `json:"responderGroups"`
	// EmergencyDuration is how long an emergency lasts that an annotation opens.
	EmergencyDuration metav1.Duration `json:"emergencyDuration"`
	// OverdueStopsFlux makes an overdue debt stop its Kustomization's other changes.
	OverdueStopsFlux bool `json:"overdueStopsFlux"`
	// SensitiveFields are redacted like a Secret's values.
	SensitiveFields []field.Selection `json:"sensitiveFields"`

	// Redactor hides those too.
	Redactor field.Redactor `json:"-"`
}

// Load reads and checks a settings file.
func Load(path string) (*Settings, error) {
	content, err := text.ReadFile(path, fileLimit)
	if err != nil {
		return nil, fmt.Errorf("reading the settings: %w", err)
	}
	settings, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("settings in %s: %w", path, err)
	}
	return settings, nil
}

// Parse is Load for the file's text.
func Parse(content []byte) (*Settings, error) {
	if err := text.CheckAliases(content); err != nil {
		return nil, err
	}
	document, err := yaml.YAMLToJSONStrict(content)
	if err != nil {
		return nil, err
	}
	s := Settings{EmergencyDuration: metav1.Duration{Duration: v1alpha1.EmergencyDuration}}
	unknown, err := kjson.UnmarshalStrict(document, &s)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, err
	}
	s.Redactor, err = field.NewRedactor("sensitiveFields", s.SensitiveFields)
	errs := []error{err, s.Identities.check(), s.ResponderGroups.check("responderGroups")}
	if length := s.EmergencyDuration.Duration; length < time.Second || length > v1alpha1.MaxEmergencyDuration {
		errs = append(errs, fmt.Errorf("emergencyDuration is %s, and must be from 1s to %s", length, v1alpha1.MaxEmergencyDuration))
	}
	for i := range s.Exemptions {
		errs = append(errs, s.Exemptions[i].compile(fmt.Sprintf("exemptions[%d]", i)))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return &s, nil
}

// FailsOpenFor tells whether a person's write is allowed when it cannot be checked or recorded.
func (s *Settings) FailsOpenFor(person v1alpha1.Person) bool {
	return !s.FailClosed || s.ResponderGroups.Match(person.Groups...)
}

// Patterns are names in which * stands for any text.
type Patterns []string

// Match tells whether any pattern matches any of the names.
func (p Patterns) Match(names ...string) bool {
	for _, pattern := range p {
		if slices.ContainsFunc(names, func(name string) bool { return field.Glob(pattern, name) }) {
			return true
		}
	}
	return false
}

func (p Patterns) check(where string) error {
	for i, pattern := range p {
		if pattern == "" || strings.TrimSpace(pattern) != pattern {
			return fmt.Errorf("%s[%d]: %q is empty or has space around it", where, i, pattern)
		}
	}
	return nil
}
