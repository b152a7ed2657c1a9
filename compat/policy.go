package compat

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

const maxConfigBytes = 4 << 20

var severities = []policies.Severity{policies.Block, policies.Warn, policies.Info}

// Policy is the rules, and how strictly they are applied.
type Policy struct {
	// Rules nil means the built-in ones, compiled anew for each check.
	Rules *policies.Set
	Config
	// Now decides which waivers have expired. Zero means the present.
	Now time.Time
}

// Config is how a team rolls the gate out. Its zero value enforces the defaults.
type Config struct {
	// Mode is "enforce" or "warn", in which nothing blocks.
	Mode string `json:"mode,omitempty"`
	// OnError is "fail", or "pass" to have a hook let a sync go on that it could not check.
	OnError string `json:"onError,omitempty"`
	// Severities overrides the severity of every finding of a rule.
	Severities map[string]policies.Severity `json:"severities,omitempty"`
	Waivers    []Waiver                     `json:"waivers,omitempty"`
	// SensitiveFields are hidden from the rules, as a Secret's values always are.
	SensitiveFields []SensitiveFields `json:"sensitiveFields,omitempty"`
}

// SensitiveFields names some Fields of some Kinds, as the chart's value of that name does.
type SensitiveFields = field.Selection

func (c Config) redactor() (field.Redactor, error) {
	return field.NewRedactor("sensitiveFields", c.SensitiveFields)
}

// Redact returns the facts as the rules see them. The argument is left alone.
func (c Config) Redact(input *policies.Input) (*policies.Input, error) {
	redactor, err := c.redactor()
	if err != nil || len(c.SensitiveFields) == 0 {
		return input, err
	}
	return redact(redactor, input), nil
}

// redact also hides what admission said of a manifest with a sensitive value, which it may have quoted.
func redact(redactor field.Redactor, input *policies.Input) *policies.Input {
	redacted := *input
	redacted.Manifests, redacted.Resources = slices.Clone(input.Manifests), slices.Clone(input.Resources)
	for i, manifest := range input.Manifests {
		redacted.Manifests[i] = redactor.Redact(manifest)
		if i >= len(input.Resources) || input.Resources[i].DryRun == nil {
			continue
		}
		if answer := *input.Resources[i].DryRun; answer.Message != "" && redactor.Mask(manifest).HidesAny() {
			answer.Message = field.Redacted
			redacted.Resources[i].DryRun = &answer
		}
	}
	return &redacted
}

// ReadConfig reads a Config from a YAML or JSON file.
func ReadConfig(path string) (Config, error) {
	var config Config
	content, err := text.ReadFile(path, maxConfigBytes)
	if err != nil {
		return config, err
	}
	if err := text.UnmarshalYAML(content, &config); err != nil {
		return config, fmt.Errorf("%s: expected a mapping with mode, onError, severities, waivers or sensitiveFields: %w", path, err)
	}
	for i, waiver := range config.Waivers {
		if _, err := waiver.end(); err != nil {
			return config, fmt.Errorf("%s: waiver %d: %w", path, i+1, err)
		}
	}
	return config, nil
}

// Validate refuses settings that would do nothing in silence, such as a
// misspelt rule. Check and Judge call it too.
func (c Config) Validate(rules *policies.Set) error {
	if !slices.Contains([]string{"", "enforce", "warn"}, c.Mode) {
		return fmt.Errorf("mode %q is neither enforce nor warn", c.Mode)
	}
	if !slices.Contains([]string{"", "fail", "pass"}, c.OnError) {
		return fmt.Errorf("onError %q is neither fail nor pass", c.OnError)
	}
	known := func(id string) bool {
		return slices.ContainsFunc(rules.Rules(), func(r policies.Rule) bool { return r.ID == id })
	}
	for _, id := range slices.Sorted(maps.Keys(c.Severities)) {
		if !known(id) {
			return fmt.Errorf("a severity is set for %q, but there is no such rule", id)
		}
		if !slices.Contains(severities, c.Severities[id]) {
			return fmt.Errorf("severity %q of rule %s is not block, warn or info", c.Severities[id], id)
		}
	}
	for _, waiver := range c.Waivers {
		if !known(waiver.Rule) {
			return fmt.Errorf("a waiver is set for %q, but there is no such rule", waiver.Rule)
		}
	}
	_, err := c.redactor()
	return err
}

func (p Policy) findings(ctx context.Context, input *policies.Input, now time.Time) ([]policies.Finding, error) {
	var err error
	if p.Rules == nil {
		if p.Rules, err = policies.Load(policies.Options{}); err != nil {
			return nil, err
		}
	}
	if err := p.Validate(p.Rules); err != nil {
		return nil, err
	}
	waivers, err := annotatedWaivers(input)
	if err != nil {
		return nil, err
	}
	waivers = append(waivers, p.Waivers...)
	if input, err = p.Redact(input); err != nil {
		return nil, err
	}
	findings, err := p.Rules.Evaluate(ctx, input)
	if err != nil {
		return nil, err
	}
	for i := range findings {
		finding := &findings[i]
		if severity, ok := p.Severities[finding.Rule]; ok {
			finding.Severity = severity
		}
		if err := waive(finding, waivers, now); err != nil {
			return nil, err
		}
		if p.Mode == "warn" && finding.Severity == policies.Block {
			finding.Severity = policies.Warn
		}
	}
	return findings, nil
}
