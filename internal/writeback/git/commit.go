package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const (
	authorName  = "glassgate"
	authorEmail = "write-back@glassgate.invalid"
	// treeTrailer names the tree of the commit that it is in. Amending the
	// commit keeps the message and changes the tree, which gives a person away.
	treeTrailer = "Glassgate-Tree: "
)

// Commit makes a commit on top of the one that is checked out, and leaves the
// checkout as it was. A file with nil content is deleted.
func (c *Clone) Commit(ctx context.Context, files map[string][]byte, message string) (id string, err error) {
	defer func() {
		_, undo := c.git(ctx, nil, "reset", "--quiet", "--hard")
		err = errors.Join(err, undo)
	}()
	root, err := os.OpenRoot(c.Folder)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	add := []string{"add", "--force", "--"}
	for name, content := range files {
		if content == nil {
			err = root.Remove(filepath.FromSlash(name))
		} else if err = root.MkdirAll(filepath.Dir(filepath.FromSlash(name)), 0o700); err == nil {
			err = root.WriteFile(filepath.FromSlash(name), content, 0o600)
		}
		if err != nil {
			return "", err
		}
		add = append(add, name)
	}
	if _, err := c.git(ctx, nil, add...); err != nil {
		return "", err
	}
	tree, err := c.git(ctx, nil, "write-tree")
	if err != nil {
		return "", err
	}
	commit := []string{"commit-tree", "-p", "HEAD", tree}
	if len(c.remote.SigningKey) > 0 {
		commit = append(commit, "-S")
	}
	return c.git(ctx, []byte(strings.TrimSpace(message)+"\n\n"+treeTrailer+tree+"\n"), commit...)
}

// Untouched tells whether a commit is as Commit made it, and returns its
// message. Commit always starts from the tracked branch, so a branch whose tip
// is untouched holds nobody else's work.
func (c *Clone) Untouched(ctx context.Context, id string) (untouched bool, message string, err error) {
	out, err := c.git(ctx, nil, "show", "--no-patch", "--format=%T%n%ce%n%B", id)
	tree, rest, _ := strings.Cut(out, "\n")
	committer, message, _ := strings.Cut(rest, "\n")
	message, hasTrailer := strings.CutSuffix(message, "\n\n"+treeTrailer+tree)
	return hasTrailer && (committer == authorEmail || committer == c.remote.AuthorEmail), message, err
}
