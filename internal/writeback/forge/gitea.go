package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"code.gitea.io/sdk/gitea"
)

type giteaForge struct {
	Config
	http *http.Client
}

// client makes one for each call, because the SDK keeps the context in it.
func (g giteaForge) client(ctx context.Context) (client *gitea.Client, owner, name string, err error) {
	site := strings.TrimSuffix(strings.TrimRight(g.APIURL, "/"), "/api/v1")
	client, err = gitea.NewClient(site, gitea.SetHTTPClient(g.http), gitea.SetToken(g.Token), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	owner, name = g.ownerAndName()
	return client, owner, name, err
}

func (g giteaForge) GitLogin() (string, string) { return "glassgate", g.Token }

func (g giteaForge) ListOpen(ctx context.Context) ([]PullRequest, error) {
	client, owner, name, err := g.client(ctx)
	if err != nil {
		return nil, err
	}
	return allPages("open pull requests", func(page int) (prs []PullRequest, next int, err error) {
		found, response, err := client.ListRepoPullRequests(owner, name, gitea.ListPullRequestsOptions{
			State: gitea.StateOpen, ListOptions: gitea.ListOptions{Page: page, PageSize: 50},
		})
		if err != nil {
			return nil, 0, err
		}
		for _, pr := range found {
			prs = append(prs, fromGitea(pr))
		}
		return prs, response.NextPage, nil
	})
}

func (g giteaForge) Get(ctx context.Context, number int64) (PullRequest, error) {
	client, owner, name, err := g.client(ctx)
	if err != nil {
		return PullRequest{}, err
	}
	pr, _, err := client.GetPullRequest(owner, name, number)
	return fromGitea(pr), err
}

func (g giteaForge) Create(ctx context.Context, pr PullRequest) (PullRequest, error) {
	client, owner, name, err := g.client(ctx)
	if err != nil {
		return PullRequest{}, err
	}
	if pr.Draft {
		pr.Title = "WIP: " + pr.Title
	}
	created, _, err := client.CreatePullRequest(owner, name, gitea.CreatePullRequestOption{Head: pr.Branch, Base: pr.Base, Title: pr.Title, Body: pr.Body})
	return fromGitea(created), err
}

func (g giteaForge) Update(ctx context.Context, pr PullRequest) error {
	client, owner, name, err := g.client(ctx)
	if err != nil {
		return err
	}
	edit := gitea.EditPullRequestOption{Title: pr.Title, Body: &pr.Body, Base: pr.Base}
	if pr.State == Closed {
		edit.State = new(gitea.StateClosed)
	}
	_, _, err = client.EditPullRequest(owner, name, pr.Number, edit)
	return err
}

func (g giteaForge) Invite(ctx context.Context, pr PullRequest) error {
	client, owner, name, err := g.client(ctx)
	if err != nil {
		return err
	}
	if users, teams := g.usersAndTeams(); len(g.Reviewers) > 0 {
		_, err = client.CreateReviewRequests(owner, name, pr.Number, gitea.PullReviewRequestOptions{Reviewers: users, TeamReviewers: teams})
	}
	if len(g.Labels) == 0 {
		return err
	}
	return errors.Join(err, g.label(client, pr))
}

func (g giteaForge) label(client *gitea.Client, pr PullRequest) error {
	owner, name := g.ownerAndName()
	known, err := allPages("labels", func(page int) ([]*gitea.Label, int, error) {
		labels, response, err := client.ListRepoLabels(owner, name, gitea.ListLabelsOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: 50}})
		if err != nil {
			return nil, 0, err
		}
		return labels, response.NextPage, nil
	})
	if err != nil {
		return err
	}
	var ids []int64
	var errs []error
	for _, label := range g.Labels {
		if i := slices.IndexFunc(known, func(l *gitea.Label) bool { return l.Name == label }); i >= 0 {
			ids = append(ids, known[i].ID)
		} else {
			errs = append(errs, fmt.Errorf("the repository has no label %q", label))
		}
	}
	_, _, err = client.AddIssueLabels(owner, name, pr.Number, gitea.IssueLabelsOption{Labels: ids})
	return errors.Join(append(errs, err)...)
}

func fromGitea(pr *gitea.PullRequest) PullRequest {
	if pr == nil || pr.Head == nil || pr.Base == nil {
		return PullRequest{}
	}
	result := PullRequest{Number: pr.Index, URL: pr.HTMLURL, Base: pr.Base.Name, Title: pr.Title, Body: pr.Body, State: State(pr.State)}
	if pr.Head.RepoID == pr.Base.RepoID {
		result.Branch = pr.Head.Name
	}
	if pr.HasMerged {
		result.State = Merged
	}
	return result
}
