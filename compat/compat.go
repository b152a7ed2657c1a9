// Package compat is the gate. It gathers facts about a sync and the cluster
// that it goes to, and has Rego rules judge them. It changes nothing in the cluster.
package compat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/policies"
)

// Manifest is an object to be applied. File and Line are optional.
type Manifest struct {
	Object *unstructured.Unstructured
	File   string
	Line   int
}

// Request describes a sync. The gate changes nothing in it.
type Request struct {
	Manifests []Manifest
	// Namespace is for namespaced objects that name none. Empty means "default".
	Namespace string
	// Apply holds the sync's options. Each manifest's own
	// argocd.argoproj.io/sync-options annotation adds to them.
	Apply policies.Apply
	// Pruned lists the live objects that the sync deletes.
	Pruned []policies.Reference
	// TargetVersion is a Kubernetes release, such as "1.36", to warn about.
	TargetVersion string
	// Sync and Debts are passed on to the rules.
	Sync  *policies.Sync
	Debts []policies.Debt
	// Users, if set, is asked about each CRD of which the sync stops serving a version.
	// It returns the other Applications' manifests at such versions, and what it could not see.
	Users func(ctx context.Context, crd policies.CRD) ([]policies.Group, []policies.Doubt)
	// NoDryRun keeps the gate from asking the API server whether it would take
	// each manifest. An admission webhook must set it, or it would be asked in turn.
	NoDryRun bool
	// Snapshot names a file that WriteSnapshot wrote, to use in place of a cluster.
	// Offline uses no cluster at all. With either, the rest.Config may be nil.
	Snapshot string
	Offline  bool
	// Progress, if set, is told how many objects of a CRD have been read so far.
	Progress func(crd string, objects int)
}

// Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	Pass  Verdict = "pass"
	Block Verdict = "block"
	Error Verdict = "error"
)

// Report is what the gate has to say.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Findings are sorted by severity, rule, object and message.
	Findings []policies.Finding `json:"findings"`
	// Error says what could not be checked, if that is the verdict.
	Error string `json:"error,omitempty"`
	// Notes say where the facts came from and what that leaves unchecked, unless it was the live cluster.
	Notes []string `json:"notes,omitempty"`
}

// NewReport sorts findings and gives their verdict, or Error if err is not nil.
func NewReport(findings []policies.Finding, err error) *Report {
	rank := func(f policies.Finding) int { return slices.Index(severities, f.Severity) }
	sorted := append([]policies.Finding{}, findings...)
	slices.SortFunc(sorted, func(a, b policies.Finding) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fix, b.Fix))
	})
	report := &Report{Verdict: Pass, Findings: slices.Compact(sorted)}
	if err != nil {
		report.Verdict, report.Error = Error, err.Error()
	} else if len(sorted) > 0 && sorted[0].Severity == policies.Block {
		report.Verdict = Block
	}
	return report
}

// Check is Gather and then Judge. The report is never nil. With an error its
// verdict is Error, and it holds what was found before, such as in the objects
// that were read until ctx ended.
func Check(ctx context.Context, config *rest.Config, request Request, policy Policy) (*Report, error) {
	input, gatherErr := Gather(ctx, config, request)
	if input == nil {
		return NewReport(nil, gatherErr), gatherErr
	}
	if gatherErr != nil {
		ctx = context.WithoutCancel(ctx) // the rules have their own time limit
	}
	report, err := Judge(ctx, input, policy)
	if err = errors.Join(gatherErr, err); err != nil {
		report.Verdict, report.Error = Error, err.Error()
	}
	return report, err
}

// Judge runs the rules on facts, and needs no cluster. The report is never nil.
func Judge(ctx context.Context, input *policies.Input, policy Policy) (*Report, error) {
	now := cmp.Or(policy.Now, time.Now())
	findings, err := policy.findings(ctx, input, now)
	report := NewReport(findings, err)
	report.Notes = notesOn(input.Cluster, now)
	return report, err
}
