package argocd

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/glassgate/glassgate/api/v1alpha1"
	"github.com/glassgate/glassgate/internal/gitops"
)

// Branch is a revision that is not merged yet.
type Branch struct {
	revision string
	// has tells, for each repository that was asked, whether it has the revision.
	has map[string]bool
	// isNamed is set if the caller named the repository, so that no other is asked.
	isNamed bool
}

// NewBranch takes a branch, a tag or a commit. With no repository, it is in each that turns out to have it.
func NewBranch(revision, repository string) *Branch {
	branch := &Branch{revision: revision, has: map[string]bool{}, isNamed: repository != ""}
	if branch.isNamed {
		branch.has[gitops.RepositoryKey(repository)] = true
	}
	return branch
}

// Touches tells whether an Application has a source in the branch's repository.
func (c *Client) Touches(ctx context.Context, ref v1alpha1.ApplicationReference, branch *Branch) (bool, error) {
	application, err := c.getPatiently(ctx, ref)
	if err != nil {
		return false, err
	}
	for _, source := range application.rendered() {
		repository := gitops.RepositoryKey(source.RepoURL)
		if _, asked := branch.has[repository]; asked || branch.isNamed || !source.isGit() {
			continue
		}
		// Argo CD lists no branches to a token that may only get Applications, but it renders them.
		revisions := NewBranch(branch.revision, source.RepoURL).revisionsFor(application)
		_, err := retry(ctx, c, func() ([]*unstructured.Unstructured, error) { return c.render(ctx, application, revisions, true) })
		if err != nil && !lacksRevision(err) {
			return false, err
		}
		branch.has[repository] = err == nil
	}
	return branch.revisionsFor(application) != nil, nil
}

// revisionsFor returns a revision for each rendered source, or nil if none is in the branch's repository.
func (b *Branch) revisionsFor(application *Application) []string {
	if b == nil {
		return nil
	}
	var revisions []string
	head, isTouched := application.head(), false
	for i, source := range application.rendered() {
		revision := cmp.Or(source.TargetRevision, "HEAD")
		if source.isGit() && b.has[gitops.RepositoryKey(source.RepoURL)] {
			revision, isTouched = b.revision, true
		} else if i < len(head) {
			revision = head[i]
		}
		revisions = append(revisions, revision)
	}
	if !isTouched {
		return nil
	}
	return revisions
}

func (s Source) isGit() bool { return s.Chart == "" && !strings.HasPrefix(s.RepoURL, "oci://") }

// noRevision has Argo CD's words for a name that a repository lacks, and git's for a commit.
var noRevision = regexp.MustCompile(`unable to resolve '.*' to a commit SHA|not our ref|couldn't find remote ref|reference is not a tree|unable to read tree|unadvertised object|did not match any file`)

func lacksRevision(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && noRevision.MatchString(answer.Message)
}
