package propose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/writeback"
	"github.com/glassgate/glassgate/internal/writeback/forge"
	"github.com/glassgate/glassgate/internal/writeback/git"
)

// repository is a Git repository of the Application.
type repository struct {
	address gitops.Address
	remote  git.Remote
	// forge is nil if the repository is not configured. Then it can at most be read, without credentials.
	forge forge.Forge
	// isGitOnly is set if a branch has to stand for a pull request.
	isGitOnly    bool
	branchPrefix string
	open         []forge.PullRequest
	refs         git.Refs
	// clone is for looking at glassgate's own branches.
	clone     *git.Clone
	checkouts []*checkout
	// claimed are the branches that this run has proposed.
	claimed []string
}

// checkout is a revision that the Application tracks.
type checkout struct {
	*git.Clone
	repo *repository
	// key is its name in the workspace.
	key, commit string
	// branch is empty if the revision is pinned.
	branch string
}

// filesOf returns a result's edits to this revision.
func (c *checkout) filesOf(result *writeback.Result) map[string][]byte {
	files := map[string][]byte{}
	for file, content := range result.Edits {
		if file.Repo == c.key {
			files[file.Path] = content
		}
	}
	return files
}

// isNamed tells whether a branch has the prefix, and then some start. The prefix may have been set after the branch was made.
func (repo *repository) isNamed(branch, start string) bool {
	return strings.HasPrefix(branch, repo.branchPrefix+start) || strings.HasPrefix(branch, defaultBranchPrefix+start)
}

func (repo *repository) close() error {
	var errs []error
	if repo.clone != nil {
		errs = append(errs, repo.clone.Close())
	}
	for _, c := range repo.checkouts {
		errs = append(errs, c.Close())
	}
	return errors.Join(errs...)
}

// pullRequestURL matches the page of a pull request in any of the forges, or REPOSITORY#BRANCH.
var pullRequestURL = regexp.MustCompile(`^(.+?)(?:/(?:pulls?|-/merge_requests)/(\d+)|#.+)$`)

// connect looks at each configured repository that the Application uses, or that a debt has a pull request in.
func (r *run) connect(ctx context.Context) error {
	var urls []string
	if r.Application != nil {
		for _, s := range r.Application.Sources {
			if s.Chart == "" {
				urls = append(urls, s.RepoURL)
			}
		}
	}
	for _, d := range r.Debts {
		if match := pullRequestURL.FindStringSubmatch(d.Status.PullRequest); match != nil {
			urls = append(urls, match[1])
		}
	}
	for _, url := range urls {
		if a, ok := gitops.ParseAddress(url); ok {
			if err := r.connectTo(ctx, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// connectTo does nothing for a repository that is not configured, or is connected already.
func (r *run) connectTo(ctx context.Context, a gitops.Address) (err error) {
	configured, found := r.Config.find(a)
	if !found || r.repositoryAt(a) != nil {
		return nil
	}
	repo := &repository{address: a, isGitOnly: configured.Forge == forge.GitOnly, branchPrefix: cmp.Or(configured.BranchPrefix, defaultBranchPrefix)}
	r.repositories = append(r.repositories, repo)
	if repo.forge, repo.remote, err = r.signIn(ctx, configured); err == nil {
		err = repo.look(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", configured.URL, err)
	}
	return nil
}

func (r *run) repositoryAt(a gitops.Address) *repository {
	for _, repo := range r.repositories {
		if repo.address.Same(a) {
			return repo
		}
	}
	return nil
}

func (repo *repository) look(ctx context.Context) (err error) {
	// The pull requests are listed before Git is read. One that is merged in
	// between then counts as open, and not as missing, so no second is opened.
	if repo.open, err = repo.forge.ListOpen(ctx); err != nil {
		return err
	}
	return repo.readRefs(ctx)
}

func (repo *repository) readRefs(ctx context.Context) (err error) {
	if repo.clone, err = git.Open(ctx, repo.remote); err == nil {
		repo.refs, err = repo.clone.Refs(ctx)
	}
	return err
}

// key names a revision in the workspace. Two spellings of one branch have the same.
func (repo *repository) key(revision string) string {
	ref, _ := repo.refs.Resolve(revision)
	return repo.remote.URL + " " + ref
}

// checkOut returns nil for a revision that it cannot tell, such as a range of versions.
func (repo *repository) checkOut(ctx context.Context, revision string) (*checkout, error) {
	ref, branch := repo.refs.Resolve(revision)
	for _, c := range repo.checkouts {
		if c.key == repo.key(revision) {
			return c, nil
		}
	}
	if ref == "" {
		return nil, nil
	}
	clone, err := git.Open(ctx, repo.remote)
	if err != nil {
		return nil, err
	}
	c := &checkout{Clone: clone, repo: repo, key: repo.key(revision), branch: branch}
	repo.checkouts = append(repo.checkouts, c)
	if c.commit, err = c.Fetch(ctx, ref); err != nil {
		return nil, err
	}
	return c, c.Checkout(ctx, c.commit)
}

// tip looks at one of glassgate's branches. One that does not exist is untouched.
func (repo *repository) tip(ctx context.Context, branch string) (id string, untouched bool, message string, err error) {
	if repo.refs.Tip(branch) == "" {
		return "", true, "", nil
	}
	if id, err = repo.clone.FetchBranch(ctx, branch); err == nil {
		untouched, message, err = repo.clone.Untouched(ctx, id)
	}
	return id, untouched, message, err
}
