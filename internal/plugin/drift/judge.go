package drift

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/rego"
	"github.com/glassgate/glassgate/internal/rego/inputs"
	"github.com/glassgate/glassgate/policies"
	risk "github.com/glassgate/glassgate/policies/drift"
)

const (
	regoPackage = inputs.DriftPackage
	ruleUnknown = "unknown"
	// ignore is the severity of a difference that is left out of the report.
	ignore policies.Severity = "ignore"
)

// Settings are the person's part of Rego's input.
type Settings struct {
	// TolerancePercent is how far a number may be off.
	TolerancePercent float64
	// SyncPeriod is how often the GitOps controller syncs.
	SyncPeriod time.Duration
	Now        time.Time
}

// Policy sets the risk of differences.
type Policy struct{ rego *rego.Policy }

// LoadPolicy compiles the built-in Rego with a team's own.
func LoadPolicy(paths []string) (*Policy, error) {
	loaded, err := rego.Load(rego.Options{Builtin: risk.Rego, Paths: paths})
	if err != nil {
		return nil, err
	}
	pkg, _ := loaded.Package(regoPackage)
	if len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(pkg.Origins, path) }) {
		return nil, fmt.Errorf("policy %s would change nothing: it has no file in package %s", paths[0], regoPackage)
	}
	return &Policy{loaded}, nil
}

type assessment struct {
	Rule     string            `json:"rule"`
	Source   string            `json:"source"`
	Severity policies.Severity `json:"severity"`
}

// judgement is what Rego says of one object.
type judgement struct {
	Assessments []assessment `json:"assessments"`
	OutOfSync   *struct {
		Severity policies.Severity `json:"severity"`
		Seconds  float64           `json:"seconds"`
	} `json:"late"`
}

// Judge makes the report, which is never nil. If something could not be
// compared and nothing blocks, its verdict is an error: no policy can make that a pass.
func (p *Policy) Judge(ctx context.Context, objects []Object, settings Settings) (*compat.Report, error) {
	var findings []policies.Finding
	unknown := 0
	for i := range objects {
		object := &objects[i]
		judged, err := p.judge(ctx, object, settings)
		if err != nil {
			return compat.NewReport(findings, err), err
		}
		findings = append(findings, object.findings(judged)...)
		if len(object.Unknown) > 0 || slices.ContainsFunc(judged.Assessments, func(a assessment) bool { return a.Rule == ruleUnknown && a.Severity != ignore }) {
			unknown++
		}
	}
	if report := compat.NewReport(findings, nil); unknown == 0 || report.Verdict == compat.Block {
		return report, nil
	}
	err := fmt.Errorf("%d of %d objects could not be compared in full: see the findings of the rule %s", unknown, len(objects), ruleUnknown)
	return compat.NewReport(findings, err), err
}

func (p *Policy) judge(ctx context.Context, object *Object, settings Settings) (judged judgement, err error) {
	if len(object.Differences) == 0 {
		return judged, nil
	}
	for i := range object.Differences {
		d := &object.Differences[i]
		d.Path, d.Fields = d.at.String(), d.at.Names()
	}
	input, err := rego.NewInput(map[string]any{
		"object": object, "differences": object.Differences, "now": settings.Now,
		"tolerancePercent": settings.TolerancePercent, "syncPeriodSeconds": settings.SyncPeriod.Seconds(),
	})
	if err != nil {
		return judged, err
	}
	value, err := p.rego.Eval(ctx, regoPackage, "judgement", input)
	if err != nil {
		return judged, err
	}
	raw, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(raw, &judged)
	}
	if err != nil || !judged.valid(len(object.Differences)) {
		return judged, fmt.Errorf("the policy gave a difference of %s a severity that is not block, warn, info or ignore", object.id())
	}
	return judged, nil
}

func (j judgement) valid(differences int) bool {
	known := []policies.Severity{policies.Block, policies.Warn, policies.Info, ignore}
	return len(j.Assessments) == differences && (j.OutOfSync == nil || slices.Contains(known, j.OutOfSync.Severity)) &&
		!slices.ContainsFunc(j.Assessments, func(a assessment) bool { return !slices.Contains(known, a.Severity) })
}
