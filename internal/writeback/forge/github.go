package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v93/github"
)

type gitHubForge struct {
	config             Config
	pulls              *github.PullRequestsService
	issues             *github.IssuesService
	owner, name, token string
}

func connectGitHub(ctx context.Context, c Config, client *http.Client) (Forge, error) {
	g := gitHubForge{config: c, token: c.Token}
	g.owner, g.name = c.ownerAndName()
	if c.AppID != 0 {
		var err error
		if g.token, err = g.installationToken(ctx, c, *client); err != nil {
			return nil, fmt.Errorf("signing in as the GitHub App %d: %w", c.AppID, err)
		}
	}
	api, err := gitHubClient(c, client, github.WithAuthToken(g.token))
	if err != nil {
		return nil, err
	}
	g.pulls, g.issues = api.PullRequests, api.Issues
	return g, nil
}

func gitHubClient(c Config, client *http.Client, options ...github.ClientOptionsFunc) (*github.Client, error) {
	return github.NewClient(append(options, github.WithHTTPClient(client), github.WithURLs(&c.APIURL, &c.APIURL), github.WithDisableRateLimitCheck())...)
}

// installationToken returns a token that is good for this repository alone.
func (g gitHubForge) installationToken(ctx context.Context, c Config, client http.Client) (string, error) {
	signer, err := ghinstallation.NewAppsTransport(client.Transport, c.AppID, c.AppKey)
	if err != nil {
		return "", err
	}
	client.Transport = signer
	api, err := gitHubClient(c, &client)
	if err != nil {
		return "", err
	}
	installation, _, err := api.Apps.GetRepositoryInstallation(ctx, g.owner, g.name)
	if err != nil {
		return "", err
	}
	token, _, err := api.Apps.CreateInstallationToken(ctx, installation.GetID(), &github.InstallationTokenOptions{Repositories: []string{g.name}})
	return token.GetToken(), err
}

func (g gitHubForge) GitLogin() (string, string) { return "x-access-token", g.token }

func (g gitHubForge) ListOpen(ctx context.Context) ([]PullRequest, error) {
	return allPages("open pull requests", func(page int) (prs []PullRequest, next int, err error) {
		found, response, err := g.pulls.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
			State: "open", ListOptions: github.ListOptions{Page: page, PerPage: 100},
		})
		if err != nil {
			return nil, 0, err
		}
		for _, pr := range found {
			prs = append(prs, fromGitHub(pr))
		}
		return prs, response.NextPage, nil
	})
}

func (g gitHubForge) Get(ctx context.Context, number int64) (PullRequest, error) {
	pr, _, err := g.pulls.Get(ctx, g.owner, g.name, int(number))
	return fromGitHub(pr), err
}

func (g gitHubForge) Create(ctx context.Context, pr PullRequest) (PullRequest, error) {
	created, _, err := g.pulls.Create(ctx, g.owner, g.name, github.CreatePullRequest{Head: pr.Branch, Base: pr.Base, Title: &pr.Title, Body: &pr.Body, Draft: &pr.Draft})
	return fromGitHub(created), err
}

func (g gitHubForge) Update(ctx context.Context, pr PullRequest) error {
	edit := &github.PullRequest{Title: &pr.Title, Body: &pr.Body, Base: &github.PullRequestBranch{Ref: &pr.Base}}
	if pr.State == Closed {
		edit.State = new("closed")
	}
	_, _, err := g.pulls.Edit(ctx, g.owner, g.name, int(pr.Number), edit)
	return err
}

func (g gitHubForge) Invite(ctx context.Context, pr PullRequest) error {
	var reviewErr, labelErr error
	if users, teams := g.config.usersAndTeams(); len(g.config.Reviewers) > 0 {
		_, _, reviewErr = g.pulls.RequestReviewers(ctx, g.owner, g.name, int(pr.Number), github.ReviewersRequest{Reviewers: users, TeamReviewers: teams})
	}
	if len(g.config.Labels) > 0 {
		_, _, labelErr = g.issues.AddLabelsToIssue(ctx, g.owner, g.name, int(pr.Number), g.config.Labels)
	}
	return errors.Join(reviewErr, labelErr)
}

func fromGitHub(pr *github.PullRequest) PullRequest {
	result := PullRequest{
		Number: int64(pr.GetNumber()), URL: pr.GetHTMLURL(), Base: pr.GetBase().GetRef(),
		Title: pr.GetTitle(), Body: pr.GetBody(), State: State(pr.GetState()),
	}
	if pr.GetHead().GetRepo().GetID() == pr.GetBase().GetRepo().GetID() {
		result.Branch = pr.GetHead().GetRef()
	}
	if !pr.GetMergedAt().IsZero() {
		result.State = Merged
	}
	return result
}
