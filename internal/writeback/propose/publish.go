package propose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/forge"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// proposal is the edits for one incident in one tracked branch.
type proposal struct {
	*run
	checkout *checkout
	incident v1alpha1.Incident
	debts    []*Debt
	// answers go with debts.
	answers []Answer
	result  *writeback.Result
}

// includes tells whether the proposal pays the debt at an index.
func (p proposal) includes(i int) bool {
	return slices.ContainsFunc(p.answers[i].outcome.Files, func(file render.File) bool { return file.Repo == p.checkout.key })
}

func (p proposal) files() map[string][]byte { return p.checkout.filesOf(p.result) }

// isDraft tells that some edit does more than is owed.
func (p proposal) isDraft() bool {
	for i, a := range p.answers {
		if p.includes(i) && len(a.outcome.Effects) > 0 {
			return true
		}
	}
	return false
}

// publish pushes the branch, and opens or updates the pull request.
func (p proposal) publish(ctx context.Context, request writeback.Request) error {
	if len(p.files()) == 0 {
		return nil
	}
	pr, err := p.pullRequest(ctx)
	if err != nil {
		return err
	}
	p.checkout.repo.claimed = append(p.checkout.repo.claimed, pr.Branch)
	tip, untouched, message, err := p.checkout.repo.tip(ctx, pr.Branch)
	if err != nil {
		return err
	}
	if !untouched || p.tracked(p.checkout.repo, pr.Branch) {
		return p.leave(ctx, request, pr)
	}
	// The message names the edit. Pushing the same one again would only dismiss approvals.
	if message != p.commitMessage() {
		id, err := p.checkout.Commit(ctx, p.files(), p.commitMessage())
		if err != nil {
			return err
		}
		if err := p.checkout.Push(ctx, pr.Branch, id, tip); err != nil {
			return err
		}
	}
	pr, warning, err := p.describe(ctx, pr)
	if err != nil {
		return err
	}
	for i := range p.debts {
		if a := &p.answers[i]; p.includes(i) {
			a.PullRequest, a.Warning, a.IsDraft, a.IsBranch = pr.URL, warning, pr.Draft, p.checkout.repo.isGitOnly
		}
	}
	return nil
}

// draftSuffix gives a draft a branch of its own. Not every forge's API can turn a pull request into a draft.
const draftSuffix = "-draft"

// pullRequest returns the open one, or one that has only a free branch and a base.
func (p proposal) pullRequest(ctx context.Context) (forge.PullRequest, error) {
	repo, stem, isDraft := p.checkout.repo, p.stem(p.incident), p.isDraft()
	for _, pr := range repo.open {
		if !repo.isNamed(pr.Branch, stem) || pr.Base != p.checkout.branch {
			continue
		}
		// One with a person's commits stays, whatever it was opened as.
		_, untouched, _, err := repo.tip(ctx, pr.Branch)
		if pr.Draft = repo.isNamed(pr.Branch, stem+draftSuffix); err != nil || pr.Draft == isDraft || !untouched {
			return pr, err
		}
	}
	if stem = repo.branchPrefix + stem; isDraft {
		stem += draftSuffix
	}
	for n, branch := 2, stem; ; n, branch = n+1, fmt.Sprint(stem, "-", n) {
		pr := forge.PullRequest{Branch: branch, Base: p.checkout.branch, Draft: isDraft}
		taken := slices.Contains(repo.claimed, branch) || slices.ContainsFunc(repo.open, func(pr forge.PullRequest) bool { return pr.Branch == branch })
		if repo.isGitOnly && !taken {
			pr.URL = repo.remote.URL + "#" + branch
			return pr, nil
		}
		// A branch with a person's commits can outlive its pull request.
		if _, untouched, _, err := repo.tip(ctx, branch); err != nil || untouched && !taken && !p.tracked(repo, branch) {
			return pr, err
		}
	}
}

// tracked tells whether an Application deploys from a branch. Someone may point one at a proposal to try it.
func (r *run) tracked(repo *repository, branch string) bool {
	for _, app := range r.Applications {
		for _, s := range app.Sources {
			if _, own := repo.refs.Resolve(s.TargetRevision); own == branch && r.workspaceKey(s) == repo.key(branch) {
				return true
			}
		}
	}
	return false
}

// describe opens the pull request, or brings its text up to date. It stands without its reviewers and labels.
func (p proposal) describe(ctx context.Context, pr forge.PullRequest) (written forge.PullRequest, warning string, err error) {
	body, host := p.body(), p.checkout.repo.forge
	if pr.Number != 0 {
		// The title is left alone: people add to it what their tools need.
		if !strings.Contains(pr.Body, body[strings.LastIndex(body, markerStart):]) {
			pr.Body = body
			err = host.Update(ctx, pr)
		}
		return pr, "", wrapWriting(err)
	}
	pr.Title, pr.Body = p.title(), body
	if written, err = host.Create(ctx, pr); err != nil {
		return pr, "", wrapWriting(err)
	}
	if err := host.Invite(ctx, written); err != nil {
		warning = text.Line("It lacks some of its reviewers or labels: " + err.Error())
	}
	written.Draft = pr.Draft
	return written, warning, nil
}

func wrapWriting(err error) error {
	if err != nil {
		return fmt.Errorf("writing the pull request: %w", err)
	}
	return nil
}

// leave pushes nothing to a branch that has a person's commits, and only tells whether it pays the debts.
func (p proposal) leave(ctx context.Context, request writeback.Request, pr forge.PullRequest) error {
	tip, err := p.checkout.FetchBranch(ctx, pr.Branch)
	if err == nil {
		err = p.checkout.Checkout(ctx, tip)
	}
	if err != nil {
		return err
	}
	there, err := p.plan(ctx, request, changesOf(p.debts))
	if err := errors.Join(err, p.checkout.Checkout(ctx, p.checkout.commit)); err != nil {
		return err
	}
	for i, outcome := range there.Outcomes {
		if !p.includes(i) {
			continue
		}
		if p.answers[i].PullRequest = pr.URL; outcome.Stall != nil || len(outcome.Files) > 0 {
			p.answers[i].Stall = stall(writeback.BranchEdited,
				"The branch %s has someone's commits or is deployed, so glassgate leaves it alone, and it does not render what is live. Add that to %s.", pr.Branch, pr.URL)
		}
	}
	return nil
}
