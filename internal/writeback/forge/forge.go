// Package forge opens, updates and closes pull requests in Gitea, GitHub and GitLab.
package forge

import (
	"context"
	"fmt"
	"strings"
)

// PullRequest is a pull request, or in GitLab a merge request.
type PullRequest struct {
	Number int64
	URL    string
	// Branch is what is to be merged. It is empty if that is in a fork.
	Branch string
	// Base is the branch to merge into.
	Base        string
	Title, Body string
	State       State
	// Draft is for Create only.
	Draft bool
}

// State is how far a pull request has come.
type State string

// The states.
const (
	Open   State = "open"
	Merged State = "merged"
	// Closed is without a merge.
	Closed State = "closed"
)

// Forge is one repository in a forge. No call is retried: a create that seems
// to have failed may have worked, so the caller must look before it tries again.
type Forge interface {
	// ListOpen returns all open pull requests.
	ListOpen(ctx context.Context) ([]PullRequest, error)
	// Get returns a pull request in any state.
	Get(ctx context.Context, number int64) (PullRequest, error)
	// Create opens a pull request, and returns it with its number and address.
	Create(ctx context.Context, pr PullRequest) (PullRequest, error)
	// Update sets the title, body and base of an open pull request, and closes it if its state is Closed.
	Update(ctx context.Context, pr PullRequest) error
	// Invite asks for the configured reviewers, and adds the configured labels.
	Invite(ctx context.Context, pr PullRequest) error
	// GitLogin returns the user name and the password for Git over HTTP.
	GitLogin() (username, password string)
}

// Config says where a repository is, and how to get in.
type Config struct {
	// Kind is one of Kinds.
	Kind string
	// APIURL is the address of the API. For Gitea and GitLab the site's will do.
	APIURL string
	// Project is the repository's path, as in owner/name.
	Project string
	Token   string
	// AppID and AppKey are those of a GitHub App, to use in place of a token.
	AppID  int64
	AppKey []byte
	// CA is a PEM bundle to trust in place of the system's.
	CA []byte
	// Username goes with the token, where Git's host is not a known forge.
	Username string
	// Reviewers are users, or on Gitea and GitHub also teams, as in org/team.
	Reviewers, Labels []string
	// Limit is shared by all that use the same credentials. It can be nil.
	Limit *Limit
}

// Kinds are the forges that Connect knows.
var Kinds = []string{"gitea", "github", "gitlab", GitOnly}

// Connect returns a client for one piece of work: a GitHub App's token lasts an hour.
func Connect(ctx context.Context, c Config) (Forge, error) {
	client, err := httpClient(c)
	if err != nil {
		return nil, err
	}
	switch c.Kind {
	case "gitea":
		return giteaForge{c, client}, nil
	case "github":
		return connectGitHub(ctx, c, client)
	case "gitlab":
		return connectGitLab(c, client)
	case GitOnly:
		return gitOnly{c}, nil
	}
	return nil, fmt.Errorf("the forge %q is not one of %s", c.Kind, strings.Join(Kinds, ", "))
}

// ownerAndName ignores any folder that the forge is served under.
func (c Config) ownerAndName() (owner, name string) {
	parts := strings.Split("/"+c.Project, "/")
	return parts[len(parts)-2], parts[len(parts)-1]
}

// usersAndTeams splits the reviewers.
func (c Config) usersAndTeams() (users, teams []string) {
	for _, reviewer := range c.Reviewers {
		if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
			teams = append(teams, team)
		} else {
			users = append(users, reviewer)
		}
	}
	return users, teams
}

// maxPages bounds a listing.
const maxPages = 200

// allPages calls page with 1, and then with each next page until that is 0.
func allPages[T any](what string, page func(number int) (items []T, next int, err error)) ([]T, error) {
	var all []T
	number := 1
	for range maxPages {
		items, next, err := page(number)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", what, err)
		}
		if all, number = append(all, items...), next; next == 0 {
			return all, nil
		}
	}
	return nil, fmt.Errorf("there are more than %d pages of %s", maxPages, what)
}
