package report

import (
	"net/url"
	"path/filepath"
	"slices"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/version"
	"github.com/glassgate/glassgate/policies"
)

type object = map[string]any

var levels = map[policies.Severity]string{policies.Block: "error", policies.Warn: "warning", policies.Info: "note"}

// sarif builds a SARIF 2.1.0 log.
func sarif(report *compat.Report, rules []policies.Rule) object {
	described, results := []object{}, []object{}
	for _, rule := range withFound(rules, report) {
		descriptor := object{"id": rule.ID}
		if rule.Title != "" {
			descriptor["shortDescription"] = object{"text": rule.Title}
		}
		if rule.Description != "" {
			descriptor["fullDescription"] = object{"text": rule.Description}
		}
		described = append(described, descriptor)
	}
	for _, f := range report.Findings {
		results = append(results, sarifResult(f))
	}
	invocation := object{"executionSuccessful": report.Verdict != compat.Error}
	if report.Error != "" {
		invocation["toolExecutionNotifications"] = []object{{"level": "error", "message": object{"text": report.Error}}}
	}
	return object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "glassgate", "version": version.String(), "rules": described}},
			"invocations": []object{invocation},
			"results":     results,
		}},
	}
}

func sarifResult(f policies.Finding) object {
	result := object{"ruleId": f.Rule, "level": levels[f.Severity], "message": object{"text": details(f)}}
	location := object{}
	if f.Object != "" {
		result["message"] = object{"text": f.Object + ": " + details(f)}
		location["logicalLocations"] = []object{{"fullyQualifiedName": f.Object, "kind": "resource"}}
	}
	if f.File != "" {
		uri := url.URL{Path: filepath.ToSlash(filepath.Clean(f.File))}
		if filepath.IsAbs(f.File) {
			uri.Scheme = "file"
		}
		location["physicalLocation"] = object{"artifactLocation": object{"uri": uri.String()}, "region": object{"startLine": max(f.Line, 1)}}
	}
	if len(location) > 0 {
		result["locations"] = []object{location}
	}
	if f.Waived != "" {
		result["suppressions"] = []object{{"kind": "external", "justification": f.Waived}}
	}
	return result
}

// withFound adds the rules that have findings and were not described.
func withFound(rules []policies.Rule, report *compat.Report) []policies.Rule {
	rules = slices.Clone(rules)
	for _, f := range report.Findings {
		if !slices.ContainsFunc(rules, func(r policies.Rule) bool { return r.ID == f.Rule }) {
			rules = append(rules, policies.Rule{ID: f.Rule})
		}
	}
	return rules
}
