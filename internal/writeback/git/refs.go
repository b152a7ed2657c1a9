package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const branchPrefix = "refs/heads/"

// ErrRace means that a branch moved after it was looked at.
var ErrRace = errors.New("someone else pushed to the branch at the same time")

// Refs are a remote's branches and tags.
type Refs struct {
	ids  map[string]string
	head string
}

// Refs asks the remote for its branches and tags.
func (c *Clone) Refs(ctx context.Context) (Refs, error) {
	out, err := c.git(ctx, nil, "ls-remote", "--symref", "origin", "HEAD", branchPrefix+"*", "refs/tags/*")
	refs := Refs{ids: map[string]string{}}
	for line := range strings.SplitSeq(out, "\n") {
		id, name, _ := strings.Cut(line, "\t")
		if branch, symbolic := strings.CutPrefix(id, "ref: "+branchPrefix); symbolic && name == "HEAD" {
			refs.head = branch
		} else {
			refs.ids[name] = id
		}
	}
	return refs, err
}

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r Refs) Tip(branch string) string { return r.ids[branchPrefix+branch] }

var commitID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// Resolve reads a revision as Argo CD does. It returns what to fetch, or "" if
// that is not known, and the branch, or "" if the revision is pinned.
func (r Refs) Resolve(revision string) (ref, branch string) {
	if branch = strings.TrimPrefix(revision, branchPrefix); cmp.Or(branch, "HEAD") == "HEAD" {
		branch = r.head
	}
	if r.Tip(branch) != "" {
		return branchPrefix + branch, branch
	}
	if tag := "refs/tags/" + strings.TrimPrefix(revision, "refs/tags/"); r.ids[tag] != "" {
		return tag, ""
	}
	if commitID.MatchString(revision) {
		return revision, ""
	}
	return "", ""
}

// Fetch gets the commit of a ref, and returns its id.
func (c *Clone) Fetch(ctx context.Context, ref string) (string, error) {
	if _, err := c.git(ctx, nil, "fetch", "--quiet", "--depth=1", "--no-tags", "--", "origin", ref); err != nil {
		return "", err
	}
	return c.git(ctx, nil, "rev-parse", "FETCH_HEAD^{commit}")
}

// FetchBranch gets the tip of a branch, and returns its id.
func (c *Clone) FetchBranch(ctx context.Context, branch string) (string, error) {
	return c.Fetch(ctx, branchPrefix+branch)
}

// Checkout makes Folder hold the files of a commit.
func (c *Clone) Checkout(ctx context.Context, id string) error {
	_, err := c.git(ctx, nil, "checkout", "--quiet", "--force", "--detach", id)
	return err
}

// CheckoutRevision makes Folder hold the files of a branch, a tag or a commit.
func (c *Clone) CheckoutRevision(ctx context.Context, revision string) error {
	refs, err := c.Refs(ctx)
	if err != nil {
		return err
	}
	ref, _ := refs.Resolve(revision)
	if ref == "" {
		return fmt.Errorf("%q is no branch, tag or whole commit id", revision)
	}
	id, err := c.Fetch(ctx, ref)
	if err != nil {
		return err
	}
	return c.Checkout(ctx, id)
}

// Push moves a branch to a commit, provided that it is still at the commit
// expected. An empty id deletes the branch, and an empty expected creates it.
func (c *Clone) Push(ctx context.Context, branch, id, expected string) error {
	ref := branchPrefix + branch
	out, err := c.git(ctx, nil, "push", "--porcelain", "--force-with-lease="+ref+":"+expected, "--", "origin", id+":"+ref)
	if err == nil {
		return nil
	}
	// Servers word a lost race in many ways, so look at the branch instead.
	if refs, again := c.Refs(ctx); again == nil && refs.Tip(branch) == id {
		return nil
	} else if again == nil && refs.Tip(branch) != expected {
		return ErrRace
	}
	if _, why, rejected := strings.Cut(out, "[remote rejected] "); rejected {
		why, _, _ = strings.Cut(why, "\n")
		return fmt.Errorf("the server rejected the branch %s %s: %w", branch, why, err)
	}
	return err
}

// Branches returns the names of all branches.
func (r Refs) Branches() []string {
	var branches []string
	for name := range r.ids {
		if branch, isBranch := strings.CutPrefix(name, branchPrefix); isBranch {
			branches = append(branches, branch)
		}
	}
	slices.Sort(branches)
	return branches
}
