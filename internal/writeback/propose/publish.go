package propose

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/forge"
	"github.com/glassgate/glassgate/internal/writeback/render"
)

// proposal is the edits for one reason in one tracked branch.
type proposal struct {
	*run
	repo     *repository
	checkout *checkout
	reason   string
	debts    []*Debt
	// answers go with debts.
	answers []Answer
	result  *writeback.Result
}

// includes tells whether the proposal pays the debt at an index.
func (p proposal) includes(i int) bool {
	return slices.ContainsFunc(p.answers[i].outcome.Files, func(file render.File) bool { return file.Repo == p.checkout.key })
}

func (p proposal) files() map[string][]byte {
	files := map[string][]byte{}
	for file, content := range p.result.Edits {
		if file.Repo == p.checkout.key {
			files[file.Path] = content
		}
	}
	return files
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
	p.repo.claimed = append(p.repo.claimed, pr.Branch)
	tip, untouched, message, err := p.repo.tip(ctx, pr.Branch)
	if err != nil {
		return err
	}
	if !untouched || p.tracked(p.repo, pr.Branch) {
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
	if pr, err = p.describe(ctx, pr); err != nil {
		return err
	}
	for i := range p.debts {
		if p.includes(i) {
			p.answers[i].PullRequest = pr.URL
		}
	}
	return nil
}

// pullRequest returns the open one, or one that has only a free branch and a base.
func (p proposal) pullRequest(ctx context.Context) (forge.PullRequest, error) {
	stem := p.stem(p.reason)
	for _, pr := range p.repo.open {
		if strings.HasPrefix(pr.Branch, stem) && pr.Base == p.checkout.branch {
			return pr, nil
		}
	}
	// A branch with a person's commits can outlive its pull request.
	for n, branch := 2, stem; ; n, branch = n+1, fmt.Sprint(stem, "-", n) {
		_, untouched, _, err := p.repo.tip(ctx, branch)
		taken := p.tracked(p.repo, branch) || slices.Contains(p.repo.claimed, branch) ||
			slices.ContainsFunc(p.repo.open, func(pr forge.PullRequest) bool { return pr.Branch == branch })
		if err != nil || untouched && !taken {
			return forge.PullRequest{Branch: branch, Base: p.checkout.branch}, err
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

func (p proposal) describe(ctx context.Context, pr forge.PullRequest) (forge.PullRequest, error) {
	body := p.body()
	var err error
	switch {
	case pr.Number == 0:
		pr.Title, pr.Body = p.title(), body
		pr, err = p.repo.forge.Create(ctx, pr)
	case !strings.Contains(pr.Body, body[strings.LastIndex(body, markerStart):]):
		// The title is left alone: people add to it what their tools need.
		pr.Body = body
		err = p.repo.forge.Update(ctx, pr)
	}
	if err != nil {
		return pr, fmt.Errorf("writing the pull request: %w", err)
	}
	return pr, nil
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
	there, err := plan(ctx, request, p.debts)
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

// withoutDeclined answers the debts whose pull request a person closed, and returns the others.
func (r *run) withoutDeclined(ctx context.Context, reason string, due []*Debt) ([]*Debt, error) {
	var rest []*Debt
	for _, d := range due {
		declined, err := r.declined(ctx, d)
		if err != nil {
			return nil, err
		}
		if !declined {
			rest = append(rest, d)
			continue
		}
		r.keep(reason)
		d.Answer = &Answer{Stall: stall(writeback.PullRequestClosed,
			"%s was closed without a merge. Ask for another with kubectl glassgate write-back, or revert or discard the change.", d.Status.PullRequest)}
	}
	return rest, nil
}

func (r *run) declined(ctx context.Context, d *Debt) (bool, error) {
	match := pullRequestURL.FindStringSubmatch(d.Status.PullRequest)
	answered := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionStalled)
	if match == nil || answered == nil || answered.ObservedGeneration != d.Generation {
		return false, nil // There was none, or a new one is asked for.
	}
	page, _ := gitops.ParseAddress(match[1])
	number, _ := strconv.ParseInt(match[2], 10, 64)
	for _, repo := range r.repositories {
		// The forge's pages can be on another host than its Git.
		if repo.forge == nil || !strings.HasSuffix("/"+strings.ToLower(page.Project), "/"+strings.ToLower(repo.address.Project)) {
			continue
		}
		if slices.ContainsFunc(repo.open, func(pr forge.PullRequest) bool { return pr.Number == number }) {
			return false, nil
		}
		pr, err := repo.forge.Get(ctx, number)
		if errors.Is(err, forge.ErrNotFound) {
			return true, nil
		}
		return pr.State == forge.Closed && !strings.Contains(pr.Body, closedMarker), err
	}
	return false, nil
}

// tidy closes the Application's pull requests that pay nothing any more, and
// deletes the branches that hold only glassgate's own commit.
func (r *run) tidy(ctx context.Context) error {
	for _, repo := range r.repositories {
		needed := func(branch string) bool {
			return repo.forge == nil || !strings.HasPrefix(branch, r.prefix()) || slices.Contains(repo.claimed, branch) ||
				slices.ContainsFunc(r.keptStems, func(stem string) bool { return strings.HasPrefix(branch, stem) })
		}
		for _, pr := range repo.open {
			if needed(pr.Branch) {
				continue
			}
			if err := r.closePullRequest(ctx, repo, pr.Number); err != nil {
				return fmt.Errorf("closing %s: %w", pr.URL, err)
			}
		}
		for _, branch := range slices.DeleteFunc(repo.refs.Branches(r.prefix()), needed) {
			// A branch that is left behind does no harm, and forges may forbid deleting it.
			if tip, untouched, _, err := repo.tip(ctx, branch); err == nil && untouched && !r.tracked(repo, branch) {
				_ = repo.clone.Push(ctx, branch, "", tip)
			}
		}
	}
	return nil
}

func (r *run) closePullRequest(ctx context.Context, repo *repository, number int64) error {
	pr, err := repo.forge.Get(ctx, number)
	if err != nil || pr.State != forge.Open {
		return err
	}
	pr.State, pr.Body = forge.Closed, r.closingNote(pr.Branch)+pr.Body
	return repo.forge.Update(ctx, pr)
}
