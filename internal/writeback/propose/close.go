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
)

// withoutDeclined answers the debts whose pull request a person closed, and returns the others.
func (r *run) withoutDeclined(ctx context.Context, incident v1alpha1.Incident, due []*Debt) ([]*Debt, error) {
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
		r.keep(incident)
		d.Answer = &Answer{Stall: stall(writeback.PullRequestClosed,
			"%s was closed without a merge. Ask for another with kubectl glassgate write-back, or revert or discard the change.", d.Status.PullRequest)}
	}
	return rest, nil
}

func (r *run) declined(ctx context.Context, d *Debt) (bool, error) {
	match := pullRequestURL.FindStringSubmatch(d.Status.PullRequest)
	answered := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionStalled)
	if match == nil || match[2] == "" || answered == nil || answered.ObservedGeneration != d.Generation {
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
			return repo.forge == nil || !repo.isNamed(branch, r.folder()) || slices.Contains(repo.claimed, branch) ||
				slices.ContainsFunc(r.keptStems, func(stem string) bool { return repo.isNamed(branch, stem) })
		}
		for _, pr := range repo.open {
			if needed(pr.Branch) {
				continue
			}
			if err := r.closePullRequest(ctx, repo, pr.Number); err != nil {
				return fmt.Errorf("closing %s: %w", pr.URL, err)
			}
		}
		for _, branch := range slices.DeleteFunc(repo.refs.Branches(), needed) {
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
	pr.State, pr.Body = forge.Closed, r.closingNote(repo, pr.Branch)+pr.Body
	return repo.forge.Update(ctx, pr)
}
