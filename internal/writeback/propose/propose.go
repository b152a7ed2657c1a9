// Package propose keeps the pull requests of one Application in step with its debts.
//
// It needs no state of its own. A branch's name follows from the cluster, the
// Application and the incident, and every run looks at the forge and at Git before
// it acts. So a run can stop at any point, and the next one carries on.
package propose

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// Engine is the part of gitops.Engine that a job needs.
type Engine interface {
	Preview(ctx context.Context, ref v1alpha1.ApplicationReference, revisions []string) ([]*unstructured.Unstructured, error)
	Generator(ctx context.Context, ref v1alpha1.ObjectReference) (map[string]any, error)
}

// Job is the write-back of one Application.
type Job struct {
	Config Config
	Engine Engine
	Memory *Memory
	// ReadConfigMap is for Flux's substituteFrom and valuesFrom.
	ReadConfigMap func(ctx context.Context, namespace, name string) (map[string]string, error)
	// ClusterID keeps the branches of two clusters apart.
	ClusterID string
	Cluster   render.Cluster
	// Name has no namespace if that is Argo CD's own.
	Name v1alpha1.ApplicationReference
	// Application is nil if it is gone. Applications are all that there are.
	Application  *gitops.Application
	Applications []gitops.Application
	// Debts are all of the Application's, settled ones too.
	Debts []*Debt
	// OpenIncidents are those of the changes that are still open. Their pull
	// requests are left alone while a debt is missing, as when it is being rebuilt.
	OpenIncidents []v1alpha1.Incident
}

// Debt is a debt, and what became of it.
type Debt struct {
	*v1alpha1.Debt
	// Due is set if it is to be written back now. Only then is Change needed.
	Due    bool
	Change writeback.Change

	// Answer is set by Run for a debt that is due, unless there is an error first.
	Answer *Answer
}

// Answer is what became of a debt.
type Answer struct {
	PullRequest string
	Stall       *writeback.Stall
	// InGit is set if the tracked branch has the change already.
	InGit bool
	// IsDraft is set if the edit has other effects too, and IsBranch if PullRequest is only a branch.
	IsDraft, IsBranch bool
	// Warning tells what could not be done for a new pull request.
	Warning string

	outcome writeback.Outcome
}

func (d *Debt) settled() bool { return d.Status.Phase == v1alpha1.DebtSettled }

// run is one run of a job.
type run struct {
	Job
	repositories []*repository
	// keptStems start the names of the branches that are not to be touched.
	keptStems []string
	// workspace has all revisions that are checked out, and locked tells why some cannot be written to.
	workspace render.Workspace
	locked    map[string]*writeback.Stall
}

// Run opens, updates and closes pull requests. After an error it is to be run again.
func (j Job) Run(ctx context.Context) (err error) {
	r := &run{Job: j, workspace: render.Workspace{Roots: map[string]string{}}, locked: map[string]*writeback.Stall{}}
	defer func() {
		for _, repo := range r.repositories {
			err = errors.Join(err, repo.close())
		}
	}()
	if err := r.connect(ctx); err != nil {
		return err
	}
	var incidents []v1alpha1.Incident
	for _, d := range r.Debts {
		if !d.settled() && !slices.Contains(incidents, d.Incident()) {
			incidents = append(incidents, d.Incident())
		}
	}
	var request *writeback.Request
	for _, incident := range incidents {
		due := slices.DeleteFunc(slices.Clone(r.Debts), func(d *Debt) bool { return !d.Due || d.Incident() != incident })
		if len(due) == 0 {
			r.keep(incident)
			continue
		}
		if request == nil {
			request = &writeback.Request{}
			if *request, err = r.request(ctx, r.Application); err != nil {
				return err
			}
		}
		if err := r.propose(ctx, *request, incident, due); err != nil {
			return err
		}
	}
	for _, incident := range r.OpenIncidents {
		if !slices.ContainsFunc(r.Debts, func(d *Debt) bool { return slices.Contains(d.Status.Reasons, incident.Reason) }) {
			r.keep(incident)
		}
	}
	return r.tidy(ctx)
}

func (r *run) keep(incident v1alpha1.Incident) { r.keptStems = append(r.keptStems, r.stem(incident)) }

// propose brings the pull request of one incident up to date.
func (r *run) propose(ctx context.Context, request writeback.Request, incident v1alpha1.Incident, due []*Debt) error {
	due, err := r.withoutDeclined(ctx, incident, due)
	if err != nil || len(due) == 0 {
		return err
	}
	result, err := r.provedPlan(ctx, request, due)
	if err != nil {
		return err
	}
	answers := make([]Answer, len(due))
	for i, d := range due {
		outcome := result.Outcomes[i]
		answers[i] = Answer{Stall: outcome.Stall, outcome: outcome}
		if outcome.Stall == nil && len(outcome.Files) == 0 {
			answers[i].PullRequest, answers[i].InGit = d.Status.PullRequest, true
		}
		// A chart repository may be down, or the branch broken for a while. That is no reason to take back a proposal.
		if outcome.Stall != nil && outcome.Stall.Reason == writeback.RenderFailed && d.Status.PullRequest != "" {
			r.keep(incident)
			for _, d := range due {
				d.Answer = &Answer{PullRequest: d.Status.PullRequest, Stall: outcome.Stall}
			}
			return nil
		}
	}
	for _, repo := range r.repositories {
		for _, c := range repo.checkouts {
			p := proposal{run: r, checkout: c, incident: incident, debts: due, answers: answers, result: result}
			if err := p.publish(ctx, request); err != nil {
				return err
			}
		}
	}
	// Git has it all, and the debts are about to settle. Then the pull request can say how.
	if len(result.Edits) == 0 && slices.ContainsFunc(answers, func(a Answer) bool { return a.Stall == nil }) {
		r.keep(incident)
	}
	for i, d := range due {
		d.Answer = &answers[i]
	}
	return nil
}
