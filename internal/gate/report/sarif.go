package report

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/version"
	"github.com/glassgate/glassgate/policies"
)

type object = map[string]any

var levels = map[policies.Severity]string{policies.Block: "error", policies.Warn: "warning", policies.Info: "note"}

// maxResults is the most that GitHub's code scanning takes in one run.
const maxResults = 25_000

// sarif builds a SARIF 2.1.0 log. Code scanning would show a waived finding as an
// open alert, whatever its suppression, so that is a notification here.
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
	notifications := []object{}
	notify := func(level, text string) {
		notifications = append(notifications, object{"level": level, "message": object{"text": text}})
	}
	if report.Error != "" {
		notify("error", report.Error)
	}
	for _, note := range report.Notes {
		notify("note", note)
	}
	for _, f := range report.Findings {
		if f.Waived != "" {
			notify("note", f.Rule+" "+f.Object+": "+details(f))
		} else {
			results = append(results, sarifResult(f))
		}
	}
	if len(results) > maxResults {
		notify("warning", fmt.Sprintf("%d findings were left out. -o json has them all.", len(results)-maxResults))
		results = results[:maxResults]
	}
	invocation := object{"executionSuccessful": report.Verdict != compat.Error}
	if len(notifications) > 0 {
		invocation["toolExecutionNotifications"] = notifications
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
	location["physicalLocation"] = object{"artifactLocation": object{"uri": uriOf(f)}, "region": object{"startLine": max(f.Line, 1)}}
	result["locations"] = []object{location}
	return result
}

// uriOf is never empty, because code scanning refuses a whole log for one result with
// no file. A finding that has none goes by its object's name. A file is relative where it can be.
func uriOf(f policies.Finding) string {
	if f.File == "" {
		return (&url.URL{Path: path.Join("glassgate", path.Clean("/"+cmp.Or(f.Object, f.Rule)))}).String()
	}
	file := filepath.Clean(f.File)
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, file); err == nil && filepath.IsLocal(relative) {
			file = relative
		}
	}
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	return uri.String()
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
